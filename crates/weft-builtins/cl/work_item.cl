// Work-item functions, and barriers of the work-group.
#include "builtin.h"

#define BY_DIMENSION(NAME, PAST_THE_END) \
    BUILTIN size_t get_##NAME(uint dim) { \
        size_t x = __weft_##NAME(0), y = __weft_##NAME(1), z = __weft_##NAME(2); \
        size_t value = dim == 2 ? z : PAST_THE_END; \
        value = dim == 1 ? y : value; \
        return dim == 0 ? x : value; \
    }

BY_DIMENSION(global_id, 0)
BY_DIMENSION(global_size, 1)
BY_DIMENSION(global_offset, 0)
BY_DIMENSION(local_id, 0)
BY_DIMENSION(local_size, 1)
BY_DIMENSION(enqueued_local_size, 1)
BY_DIMENSION(group_id, 0)
BY_DIMENSION(num_groups, 1)

BUILTIN uint get_work_dim(void) { return __weft_work_dim(); }

BUILTIN size_t get_global_linear_id(void) {
    size_t x = get_global_id(0) - get_global_offset(0);
    size_t y = get_global_id(1) - get_global_offset(1);
    size_t z = get_global_id(2) - get_global_offset(2);
    return (z * get_global_size(1) + y) * get_global_size(0) + x;
}

BUILTIN size_t get_local_linear_id(void) {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

BUILTIN void barrier(cl_mem_fence_flags flags) { __weft_barrier(); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __weft_barrier(); }

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    if (scope == memory_scope_device || scope == memory_scope_all_devices)
        atomic_work_item_fence(flags, memory_order_acq_rel, memory_scope_all_devices);
    __weft_barrier();
    if (scope == memory_scope_device || scope == memory_scope_all_devices)
        atomic_work_item_fence(flags, memory_order_acquire, memory_scope_all_devices);
}
