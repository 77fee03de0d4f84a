//! Which lanes take part in a sub-group call, when they have gone different ways.

use super::assert_body;
use crate::prelude::*;

tests! {
    Kernel: after_a_lock, after_a_compare_and_exchange, in_the_last_branch_of_a_loop, before_a_break, after_a_continue,
        behind_two_conditions, in_a_function_that_returns_from_a_loop;
}

const ITEMS: u32 = 256;

fn assert_in_groups(cl: &Cl, body: &str, expected: impl Fn(u32) -> u32) {
    cl.require("cl_khr_subgroup_ballot cl_khr_subgroup_shuffle cl_khr_subgroup_non_uniform_arithmetic");
    cl.require_weft();
    assert_body(cl, body, Range::new([ITEMS as usize]).local([128]), expected);
}

/// `body` counts with `PEERS`, which must see just the lanes that have the same `i % 4`.
fn assert_a_quarter_takes_part(cl: &Cl, body: &str) {
    let body = format!(
        "#define PEERS (4 * sub_group_non_uniform_reduce_add(1 + i % 4) / get_sub_group_size())
        {body}"
    );
    assert_in_groups(cl, &body, |i| 1 + i % 4);
}

const SHARED_WORD: &str = "volatile local uint word;
    if (get_local_id(0) == 0) word = 0;
    barrier(CLK_LOCAL_MEM_FENCE);";

fn after_a_lock(cl: &Cl) {
    cl.require_no_sanitizer();
    for form in
        ["for (bool done = false; !done;) if (TAKE) { GIVE; done = true; }", "while (true) if (TAKE) { GIVE; break; }"]
    {
        let lock = form.replace("TAKE", "!atomic_cmpxchg(&word, 0, 1)").replace("GIVE", "atomic_xchg(&word, 0)");
        assert_in_groups(cl, &format!("{SHARED_WORD} {lock} result = sub_group_shuffle_xor(i, 1);"), |i| i ^ 1);
    }
}

fn after_a_compare_and_exchange(cl: &Cl) {
    let count = "for (uint old = 0, seen; (seen = atomic_cmpxchg(&word, old, old + 1)) != old;) old = seen;";
    assert_in_groups(cl, &format!("{SHARED_WORD} {count} result = sub_group_shuffle_xor(i, 1);"), |i| i ^ 1);
}

fn in_the_last_branch_of_a_loop(cl: &Cl) {
    let body =
        "for (bool done = false; !done;) if (sub_group_broadcast_first(i % 4) == i % 4) result = PEERS, done = true;";
    assert_a_quarter_takes_part(cl, body);
}

fn before_a_break(cl: &Cl) {
    assert_a_quarter_takes_part(cl, "for (uint k = 0; k < 4; k++) if (k == i % 4) { result = PEERS; break; }");
}

fn after_a_continue(cl: &Cl) {
    assert_a_quarter_takes_part(cl, "uint k = 0; while (k < 4) { if (k++ != i % 4) continue; result = PEERS; break; }");
}

fn behind_two_conditions(cl: &Cl) {
    let body = "for (uint k = 0; k < 4; k++) {
        if (i % 8 == k || (out[i] = k, i % 8 == k + 4)) result = PEERS;
        if (k > i % 4) break;
    }";
    assert_a_quarter_takes_part(cl, body);
}

fn in_a_function_that_returns_from_a_loop(cl: &Cl) {
    cl.require("cl_khr_subgroup_ballot");
    cl.require_weft();
    let kernel = cl.kernel(
        "__attribute__((noinline)) uint peers(uint key) {
            for (uint k = 0;; k++) if (k == key) return popcount(sub_group_ballot(1).x);
        }
        kernel void test(global uint *out) { out[get_global_id(0)] = get_sub_group_size() / peers(get_global_id(0) % 4); }",
    );
    let out = cl.zeroed::<u32>(128);
    cl.run(&kernel, Range::new([128]).local([64]), &[&out]);
    assert_each(&cl.read(&out), |_| 4);
}
