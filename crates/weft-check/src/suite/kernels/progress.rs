//! Work-items that wait for each other without a barrier, and those that never reach one.

use super::{assert_body, in_every_variant};
use crate::prelude::*;

tests! {
    Kernel: sub_groups_take_turns_backwards, some_return_before_a_barrier, a_wait_in_a_function_that_stays_a_call,
        a_wait_round_such_a_function, a_wait_that_passes_through_memory;
    Host: groups_wait_for_each_other_however_short_the_launch;
    Process: specialised_sub_groups_take_turns, work_items_share_a_lock;
}

const SIZE: u32 = 128;

fn assert_in_two_groups(cl: &Cl, body: &str, expected: impl Fn(u32) -> u32) {
    assert_body(cl, body, Range::new([2 * SIZE as usize]).local([SIZE as usize]), expected);
}

/// Each waits for the one after it, so the first to start is the last to end.
fn sub_groups_take_turns_backwards(cl: &Cl) {
    cl.require("cl_khr_subgroups");
    let body = "local atomic_uint turns;
    if (get_local_id(0) == 0) atomic_init(&turns, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint mine = get_num_sub_groups() - 1 - get_sub_group_id(), seen;
    while ((seen = atomic_load(&turns)) < mine) {}
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (get_sub_group_local_id() == 0) atomic_fetch_add(&turns, 1);
    for (int k = 0; k < get_global_size(0) * 100; k++) result = result * result + i;
    result = result == 0xdeadbeef ? 0 : 1 + seen - mine;";
    assert_in_two_groups(cl, body, |_| 1);
}

fn specialised_sub_groups_take_turns() {
    in_every_variant(sub_groups_take_turns_backwards);
}

/// The specification promises neither this nor the next, but programs written for GPUs count on them.
fn work_items_share_a_lock() {
    let cl = open_weft();
    let body = "local atomic_uint lock;
    local uint count;
    if (get_local_id(0) == 0) atomic_init(&lock, 0), count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (atomic_exchange(&lock, 1)) {}
    count += get_local_id(0);
    atomic_store(&lock, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    result = count;";
    assert_in_two_groups(&cl, body, |_| (0..SIZE).sum());
}

fn some_return_before_a_barrier(cl: &Cl) {
    cl.require_no_sanitizer();
    cl.require_weft();
    let body = "local uint tile[128];
    uint lane = get_local_id(0);
    if (lane >= 41) { out[i] = 7; return; }
    tile[lane] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    result = tile[40 - lane];";
    assert_in_two_groups(cl, body, |i| if i % SIZE >= 41 { 7 } else { i / SIZE * SIZE + 40 - i % SIZE });
}

/// The first sub-group runs `wait` until the last has set `*flag`.
fn assert_wait_ends(cl: &Cl, functions: &str, wait: &str) {
    cl.require("cl_khr_subgroups");
    let kernel = cl.kernel(&format!(
        "{functions}
        kernel void test(global atomic_int *flag, global int *data) {{
            local int note;
            uint lane = get_sub_group_local_id();
            if (get_sub_group_id() == get_num_sub_groups() - 1) {{
                if (lane == 0) data[0] = 42, atomic_store(flag, 1);
            }} else if (get_sub_group_id() == 0) {{
                {wait}
                if (lane == 0) data[1] = data[0];
            }}
        }}"
    ));
    let data = cl.zeroed::<i32>(2);
    cl.run(&kernel, Range::new([SIZE as usize]).local([SIZE as usize]), &[&cl.zeroed::<i32>(1), &data]);
    assert_eq!(cl.read(&data), [42, 42]);
}

fn a_wait_in_a_function_that_stays_a_call(cl: &Cl) {
    let functions = "__attribute__((noinline)) void spin(global atomic_int *flag) { while (!atomic_load(flag)) {} }
    __attribute__((noinline)) void outer(global atomic_int *flag) { spin(flag); }";
    assert_wait_ends(cl, functions, "outer(flag);");
}

fn a_wait_round_such_a_function(cl: &Cl) {
    let function =
        "__attribute__((noinline)) void peek(global atomic_int *flag, int *seen) { *seen = atomic_load(flag); }";
    assert_wait_ends(cl, function, "int seen; do peek(flag, &seen); while (!seen);");
}

fn a_wait_that_passes_through_memory(cl: &Cl) {
    let wait = "int seen;
    if (lane == 0) note = 0;
    do {
        if (lane == 0 && atomic_load(flag)) note = 1;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        seen = note;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    } while (!seen);";
    assert_wait_ends(cl, "", wait);
}

fn groups_wait_for_each_other_however_short_the_launch(cl: &Cl) {
    cl.require_weft();
    cl.require_no_sanitizer();
    let kernel = cl.kernel(
        "kernel void test(volatile global uint *count, uint all) { atomic_inc(count); while (*count < all) {} }",
    );
    let (units, count) =
        (info!(u32, clGetDeviceInfo(cl.device.raw(), CL_DEVICE_MAX_COMPUTE_UNITS)), cl.zeroed::<u32>(1));
    for launch in 1..=100 {
        cl.run(&kernel, Range::new([units as usize]).local([1]), &[&count, &(launch * units)]);
    }
    assert_eq!(cl.read(&count), [100 * units]);
}
