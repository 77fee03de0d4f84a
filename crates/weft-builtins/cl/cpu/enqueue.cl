// Device-side enqueue on the CPU: each function calls the driver. The other side is `weft-cpu/src/enqueue/calls.rs`.
#include "builtin.h"
#include "enqueue.h"

#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable

enum { MAX_GROUP_SIZE = 4096 };
enum { ENQUEUE, CREATE_USER_EVENT, RETAIN, RELEASE, IS_VALID, SET_STATUS, CAPTURE, SUB_GROUP_SIZE, SUB_GROUP_COUNT };

typedef struct parent {
    long (*call)(global struct parent *self, ulong operation, ulong first, ulong second);
} parent;

typedef struct {
    queue_t queue;
    ulong wait_count;
    const generic clk_event_t *wait_list;
    generic clk_event_t *event;
    const generic ndrange_t *range;
    ulong block;
    const generic weft_block_literal *literal;
    ulong literal_size, local_count;
    const generic size_t *local_sizes;
} request;

// Not inlined, so that vector code calls it lane by lane.
static __attribute__((noinline)) long call_driver(global parent *launch, ulong operation, ulong first, ulong second) {
    return launch->call(launch, operation, first, second);
}

INLINE long call(ulong operation, ulong first, ulong second) {
    return call_driver(__weft_parent(), operation, first, second);
}

INLINE ulong number_of(clk_event_t event) { return __builtin_astype(event, ulong); }
INLINE ulong address_of(const generic void *pointer) { return (ulong)pointer; }

EXPORT int __weft_enqueue(queue_t queue, int flags, const generic ndrange_t *range, uint wait_count,
                          const generic clk_event_t *wait_list, generic clk_event_t *event, uint block,
                          const generic weft_block_literal *literal, uint literal_size, uint local_count,
                          const generic size_t *local_sizes) {
    request launch = {queue, wait_count, wait_list, event, range, block, literal, literal_size, local_count, local_sizes};
    return call(ENQUEUE, address_of(&launch), 0);
}

BUILTIN int enqueue_marker(queue_t queue, uint wait_count, const generic clk_event_t *wait_list,
                           generic clk_event_t *event) {
    request marker = {queue, wait_count, wait_list, event, 0, 0, 0, 0, 0, 0};
    return call(ENQUEUE, address_of(&marker), 0);
}

BUILTIN queue_t get_default_queue(void) { return __builtin_astype(__weft_default_queue(), queue_t); }

BUILTIN clk_event_t create_user_event(void) { return __builtin_astype(call(CREATE_USER_EVENT, 0, 0), clk_event_t); }
BUILTIN void retain_event(clk_event_t event) { call(RETAIN, number_of(event), 0); }
BUILTIN void release_event(clk_event_t event) { call(RELEASE, number_of(event), 0); }
BUILTIN bool is_valid_event(clk_event_t event) { return call(IS_VALID, number_of(event), 0); }
BUILTIN void set_user_event_status(clk_event_t event, int status) { call(SET_STATUS, number_of(event), status); }

BUILTIN void capture_event_profiling_info(clk_event_t event, clk_profiling_info name, global void *value) {
    call(CAPTURE, number_of(event), (ulong)value);
}

EXPORT uint __weft_block_work_group_size(uint block) { return MAX_GROUP_SIZE; }
EXPORT uint __weft_block_preferred_multiple(uint block) { return call(SUB_GROUP_SIZE, block, 0); }

EXPORT uint __weft_block_max_sub_group_size(const generic ndrange_t *range, uint block) {
    return call(SUB_GROUP_SIZE, block, 0);
}

EXPORT uint __weft_block_sub_group_count(const generic ndrange_t *range, uint block) {
    return call(SUB_GROUP_COUNT, block, address_of(range));
}
