// Device-side enqueue on the GPU. Kernels only append commands to a log, which the host reads when they have ended.
// The layouts are those of `weft_abi::gpu`.
#include "builtin.h"
#include "enqueue.h"

enum { WARP_SIZE = 32, MAX_GROUP_SIZE = 1024, LOCAL_MEMORY = 48 << 10, QUEUE_COUNTERS = 32 };
enum { LAUNCH, MARKER, SET_STATUS, CAPTURE };

typedef struct {
    global struct command_log *log;
    ulong id;
} parent_launch;

typedef struct command_log {
    ulong used, capacity, events;
    const global ulong *times;
    ulong timed_events, explains;
    parent_launch root;
    ulong queued[QUEUE_COUNTERS];
} command_log;

typedef struct {
    ulong kind, size, parent, queue, event, operand, wait_count, local_count;
    ulong work_dim, global_offset[3], global_size[3], local_size[3];
} command;

INLINE global parent_launch *parent(void) { return __weft_parent(); }

INLINE ulong fetch_add(global ulong *counter, ulong amount) {
    return __scoped_atomic_fetch_add(counter, amount, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

INLINE ulong number_of(clk_event_t event) { return __builtin_astype(event, ulong); }

INLINE clk_event_t new_event(void) { return __builtin_astype(fetch_add(&parent()->log->events, 1) + 1, clk_event_t); }

// Null if the log is full; the host then sees that commands were lost, and fails the launch.
INLINE global command *append(ulong kind, ulong size) {
    global command_log *log = parent()->log;
    ulong offset = fetch_add(&log->used, size);
    if (offset + size > log->capacity) return 0;
    global command *added = (global command *)((global uchar *)(log + 1) + offset);
    *added = (command){.kind = kind, .size = size, .parent = parent()->id};
    return added;
}

// Appends a command that takes room in a queue, with `extra` bytes after its wait list.
INLINE int submit(ulong kind, queue_t queue, uint wait_count, const generic clk_event_t *wait_list,
                  generic clk_event_t *event, ulong extra, global command *private *result) {
    ulong handle = __builtin_astype(queue, ulong);
    if (handle == 0) return CLK_INVALID_QUEUE;
    if ((wait_count == 0) != (wait_list == 0)) return CLK_INVALID_EVENT_WAIT_LIST;
    for (uint i = 0; i < wait_count; i++)
        if (!is_valid_event(wait_list[i])) return CLK_INVALID_EVENT_WAIT_LIST;

    ulong size = sizeof(command) + 8 * (ulong)wait_count + extra;
    global ulong *queued = &parent()->log->queued[(handle >> 32) % QUEUE_COUNTERS];
    if (fetch_add(queued, size) + size > (uint)handle) {
        fetch_add(queued, -size);
        return CLK_DEVICE_QUEUE_FULL;
    }
    global command *added = *result = append(kind, size);
    if (!added) return CLK_OUT_OF_RESOURCES;
    added->queue = handle;
    added->wait_count = wait_count;
    // `event` may point into the wait list, so that is copied first.
    for (uint i = 0; i < wait_count; i++) ((global ulong *)(added + 1))[i] = number_of(wait_list[i]);
    if (event) added->event = number_of(*event = new_event());
    return CLK_SUCCESS;
}

// The work-items in a group. Where the range leaves that open, this is the rule of `grid::choose_block_local_size`.
INLINE ulong group_size(const generic ndrange_t *range) {
    if (range->localWorkSize[0] == 0) return min(range->globalWorkSize[0], 256ul);
    ulong size = 1;
    for (uint dim = 0; dim < min(range->workDimension, 3u); dim++)
        size *= min(range->localWorkSize[dim], MAX_GROUP_SIZE + 1ul);
    return size;
}

INLINE int enqueue(queue_t queue, const generic ndrange_t *range, uint wait_count, const generic clk_event_t *wait_list,
                   generic clk_event_t *event, uint block, const generic weft_block_literal *literal,
                   uint literal_size, uint local_count, const generic size_t *local_sizes) {
    uint dims = range->workDimension;
    if (dims < 1 || dims > 3 || group_size(range) > MAX_GROUP_SIZE) return CLK_INVALID_NDRANGE;
    if (range->localWorkSize[0] != 0 && group_size(range) == 0) return CLK_INVALID_NDRANGE;
    ulong local_memory = 0;
    for (uint i = 0; i < local_count; i++) {
        if (local_sizes[i] == 0) return CLK_INVALID_ARG_SIZE;
        local_memory += min(local_sizes[i], LOCAL_MEMORY + 1ul);
    }
    if (local_memory > LOCAL_MEMORY) return CLK_OUT_OF_RESOURCES;

    global command *added;
    ulong extra = 8 * (ulong)local_count + (literal_size + 7) / 8 * 8;
    int status = submit(LAUNCH, queue, wait_count, wait_list, event, extra, &added);
    if (status != CLK_SUCCESS) return status;
    added->operand = block;
    added->local_count = local_count;
    added->work_dim = dims;
    for (uint dim = 0; dim < 3; dim++) {
        added->global_offset[dim] = dim < dims ? range->globalWorkOffset[dim] : 0;
        added->global_size[dim] = dim < dims ? range->globalWorkSize[dim] : 1;
        added->local_size[dim] = range->localWorkSize[0] == 0 ? 0 : dim < dims ? range->localWorkSize[dim] : 1;
    }
    global ulong *words = (global ulong *)(added + 1) + wait_count;
    for (uint i = 0; i < local_count; i++) words[i] = local_sizes[i];
    __builtin_memcpy(words + local_count, literal, literal_size);
    return CLK_SUCCESS;
}

INLINE int reported(int status) {
    return status == CLK_SUCCESS || parent()->log->explains ? status : CLK_ENQUEUE_FAILURE;
}

// A child starts only after its parent has ended, which is right for each of the flags.
EXPORT int __weft_enqueue(queue_t queue, int flags, const generic ndrange_t *range, uint wait_count,
                          const generic clk_event_t *wait_list, generic clk_event_t *event, uint block,
                          const generic weft_block_literal *literal, uint literal_size, uint local_count,
                          const generic size_t *local_sizes) {
    return reported(
        enqueue(queue, range, wait_count, wait_list, event, block, literal, literal_size, local_count, local_sizes));
}

BUILTIN int enqueue_marker(queue_t queue, uint wait_count, const generic clk_event_t *wait_list,
                           generic clk_event_t *event) {
    global command *added;
    if (wait_count == 0) return reported(CLK_INVALID_EVENT_WAIT_LIST);
    return reported(submit(MARKER, queue, wait_count, wait_list, event, 0, &added));
}

BUILTIN queue_t get_default_queue(void) { return __builtin_astype(__weft_default_queue(), queue_t); }

// An event is only a number, never reused within a launch from the host, so there is nothing to count or free.
BUILTIN clk_event_t create_user_event(void) { return new_event(); }
BUILTIN void retain_event(clk_event_t event) {}
BUILTIN void release_event(clk_event_t event) {}

BUILTIN bool is_valid_event(clk_event_t event) {
    return number_of(event) - 1 < __scoped_atomic_load_n(&parent()->log->events, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

INLINE void note(ulong kind, clk_event_t event, ulong operand) {
    global command *added = is_valid_event(event) ? append(kind, sizeof(command)) : 0;
    if (!added) return;
    added->event = number_of(event);
    added->operand = operand;
}

BUILTIN void set_user_event_status(clk_event_t event, int status) { note(SET_STATUS, event, status); }

BUILTIN void capture_event_profiling_info(clk_event_t event, clk_profiling_info name, global void *value) {
    global command_log *log = parent()->log;
    ulong index = number_of(event) - 1;
    if (index < log->timed_events && log->times[2 * index + 1] != 0)
        vstore2(vload2(index, log->times), 0, (global ulong *)value);
    else
        note(CAPTURE, event, (ulong)value);
}

EXPORT uint __weft_block_work_group_size(uint block) { return MAX_GROUP_SIZE; }
EXPORT uint __weft_block_preferred_multiple(uint block) { return WARP_SIZE; }
EXPORT uint __weft_block_max_sub_group_size(const generic ndrange_t *range, uint block) { return WARP_SIZE; }

EXPORT uint __weft_block_sub_group_count(const generic ndrange_t *range, uint block) {
    return (group_size(range) + WARP_SIZE - 1) / WARP_SIZE;
}
