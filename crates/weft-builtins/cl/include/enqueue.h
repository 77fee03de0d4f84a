// What the compiler turns `enqueue_kernel` and the kernel queries into. Each device defines these functions, beside
// the ordinary built-ins on queues and events (`enqueue_marker`, `retain_event`, `get_default_queue` and so on).
//
// `block` is the index in `ProgramInfo::kernels` of the block's kernel, and becomes a constant. That kernel's arguments
// are a `global` pointer to a copy of the literal, aligned as the literal asks, and one `local` pointer for each size.
#pragma once

// The start of a block literal. The captured variables follow, and `size` covers all of it.
typedef struct {
    uint size, align;
} weft_block_literal;

// `range`, `literal` and `local_sizes` may lie in the caller's private memory: copy them before returning.
// Without events, `wait_count` is 0 and `wait_list` and `event` are null. `CLK_NULL_EVENT` has all bits set.
int __weft_enqueue(queue_t queue, int flags, const generic ndrange_t *range, uint wait_count,
                   const generic clk_event_t *wait_list, generic clk_event_t *event, uint block,
                   const generic weft_block_literal *literal, uint literal_size, uint local_count,
                   const generic size_t *local_sizes);

// `get_kernel_work_group_size`.
uint __weft_block_work_group_size(uint block);
// `get_kernel_preferred_work_group_size_multiple`.
uint __weft_block_preferred_multiple(uint block);
// `get_kernel_max_sub_group_size_for_ndrange`.
uint __weft_block_max_sub_group_size(const generic ndrange_t *range, uint block);
// `get_kernel_sub_group_count_for_ndrange`.
uint __weft_block_sub_group_count(const generic ndrange_t *range, uint block);
