// Emulation on another processor cannot show memory order, so these read the instructions.
// options: -cl-std=CL3.0
#define ONE kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
#define DEVICE memory_scope_device

// run: neon-assembly orders
// check: ldadd	w
// not: dmb
// check: ldadda	w
// check: ldaddl	w
// check: ldaddal	w
// check: ldapr	w
// check: ldar	w
// check: stlr	w
// check: casal	w
// not: dmb

// run: armv8-assembly orders
// check: ldxr	w
// check: stxr	w
// check: ldaxr	w
// check: stxr	w
// check: ldxr	w
// check: stlxr	w
// check: ldaxr	w
// check: stlxr	w
// check: ldar	w
// check: ldar	w
// check: stlr	w
// check: ldaxr	w
// check: stlxr	w
ONE orders(global atomic_int *a, global int *out) {
    int sum = atomic_fetch_add_explicit(a, 1, memory_order_relaxed, DEVICE);
    sum += atomic_fetch_add_explicit(a, sum, memory_order_acquire, DEVICE);
    sum += atomic_fetch_add_explicit(a, sum, memory_order_release, DEVICE);
    sum += atomic_fetch_add(a, sum);
    sum += atomic_load_explicit(a + 1, memory_order_acquire, DEVICE);
    sum += atomic_load(a + 2);
    atomic_store_explicit(a + 3, sum, memory_order_release, DEVICE);
    *out = atomic_compare_exchange_strong(a, &sum, 5);
}

// One update for all lanes keeps the order, and follows the stores of all of them.
// run: neon-assembly combined
// variant: {"local_size": [4, 1, 1], "uniform_groups": true, "narrow_ids": true}
// check: str	q
// check: ldaddl	w
// not: ldadd
kernel void combined(global atomic_int *count, global int *data) {
    data[get_global_id(0)] = get_global_id(0);
    atomic_fetch_add_explicit(count, 1, memory_order_release, DEVICE);
}

// run: neon-assembly fences
// check: dmb	ish
// check: str	w
// check: dmb	ishld
// check: str	w
// check: dmb	ish
// check: str	w
// not: dmb
ONE fences(global int *data) {
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    data[0] = 1;
    read_mem_fence(CLK_GLOBAL_MEM_FENCE);
    data[16] = 2;
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, DEVICE);
    data[32] = 3;
    mem_fence(CLK_LOCAL_MEM_FENCE);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_work_group);
}

// One thread runs the group, so only a barrier with a wider scope fences.
// run: neon-assembly group_barrier
// not: dmb
// not: ldadd
kernel void group_barrier(global int *data, local int *count) {
    data[get_global_id(0)] = atomic_inc(count);
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0) ^ 1] += *count;
}

// run: neon-assembly device_barrier
// check: str	w
// check: dmb	ish
// check: ldr	w
ONE device_barrier(global int *data) {
    data[0] = 1;
    work_group_barrier(CLK_GLOBAL_MEM_FENCE, DEVICE);
    data[1] = data[32];
}

// The last group to arrive reads what the others wrote, with no fence in the source.
// run: neon-assembly last_group
// check: ldaddal	w
// check: ldaddl	w
// check: swpal	w
// check: casal	w
ONE last_group(global int *count, global int *data) {
    int arrived = atomic_inc(count);
    atomic_add(count + 1, data[arrived]);
    *data = atomic_cmpxchg(count + 3, 0, atomic_xchg(count + 2, 1));
}

// run: neon-assembly flag
// check: dmb	ishld
// check: dmb	ish
// check: str	w
ONE flag(volatile global int *turn, global int *data) {
    while (*turn != get_group_id(0)) {}
    ++*data;
    *turn = get_group_id(0) + 1;
}

// A kernel that waits for nothing pays for no fences.
// run: neon-assembly only_volatile
// not: dmb
ONE only_volatile(volatile global int *data) { data[0] = data[1]; }

// A packet is touched only between the acquire of its place and the release.
// run: neon-assembly relay
// check: ldapr	w
// check: ldaddl	w
// check: ldapr	w
// check: ldaddl	w
ONE relay(read_only pipe int in, write_only pipe int out) {
    int packet;
    read_pipe(in, &packet);
    write_pipe(out, &packet);
}

// run: neon-assembly timed
// check: isb
// check: mrs...CNTVCT_EL0
ONE timed(global ulong *now) { *now = clock_read_device(); }
