//! Work-items that wait for each other without a barrier, and those that never reach one.

use super::assert_body;
use crate::prelude::*;

tests! {
    Kernel: sub_groups_take_turns_backwards, some_return_before_a_barrier;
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
    let cl = open_weft();
    if role().is_some() {
        return sub_groups_take_turns_backwards(&cl);
    }
    let output = rerun("always").env("WEFT_SPECIALISE", "always").output().expect("the test can start itself");
    assert!(output.status.success(), "{output:?}");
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
