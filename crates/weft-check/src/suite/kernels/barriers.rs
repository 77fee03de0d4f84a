//! Barriers in every kind of uniform control flow, and the values that live across them.

use super::assert_body;
use crate::prelude::*;

tests! {
    Kernel:
        under_conditions_on_the_group, in_nested_loops_with_a_uniform_break, in_a_loop_that_local_memory_ends,
        with_private_arrays_across_them, after_a_divergent_branch, with_a_uniform_variable_that_changes,
        in_three_dimensions,
}

const GROUP: u32 = 37;
const GROUPS: u32 = 5;

/// `PASS` hands `result` on to the work-item before this one, around the group.
const START: &str = "local uint tile[37];
    uint lane = get_local_id(0), group = get_group_id(0);
    result = i;
    #define PASS { tile[lane] = result; barrier(CLK_LOCAL_MEM_FENCE); \\
        result = tile[(lane + 1) % 37]; barrier(CLK_LOCAL_MEM_FENCE); }\n";

fn assert_in_groups(cl: &Cl, body: &str, expected: impl Fn(u32) -> u32) {
    let range = Range::new([(GROUP * GROUPS) as usize]).local([GROUP as usize]);
    assert_body(cl, &format!("{START}{body}"), range, expected);
}

/// The work-item whose value reaches `i` after so many passes.
fn ahead(i: u32, passes: u32) -> u32 {
    i / GROUP * GROUP + (i + passes) % GROUP
}

fn under_conditions_on_the_group(cl: &Cl) {
    let body = "if (group == 4) { out[i] = 7; return; }
    if (group & 1) { PASS result += 1000; } else if (group) { PASS PASS }";
    assert_in_groups(cl, body, |i| [i, ahead(i, 1) + 1000, ahead(i, 2), ahead(i, 1) + 1000, 7][(i / GROUP) as usize]);
}

fn in_nested_loops_with_a_uniform_break(cl: &Cl) {
    let body = "for (uint a = 0; a < group; a++)
        for (uint b = 0; ; b++) {
            if (b == 1) continue;
            PASS
            if (b > a) break;
        }";
    assert_in_groups(cl, body, |i| ahead(i, (0..i / GROUP).map(|a| a.max(1) + 1).sum()));
}

fn in_a_loop_that_local_memory_ends(cl: &Cl) {
    let body = "local int found;
    do {
        PASS
        if (lane == 0) found = result % 11 == 10;
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (!found);";
    let passes = |i| (1..).find(|&passes| ahead(i / GROUP * GROUP, passes) % 11 == 10).unwrap_or(0);
    assert_in_groups(cl, body, |i| ahead(i, passes(i)));
}

fn with_private_arrays_across_them(cl: &Cl) {
    let body = "uint seen[6];
    for (uint k = 0; k < 6; k++) { PASS seen[(k + lane) % 6] = result; }
    result = seen[group];";
    assert_in_groups(cl, body, |i| ahead(i, 1 + (i / GROUP + 6 - i % GROUP % 6) % 6));
}

/// A compiler that copies the barrier into both sides makes two barriers of one.
fn after_a_divergent_branch(cl: &Cl) {
    let body = "uint bonus = 0;
    if (lane % 3 == 0) { result *= 2; bonus = 500; }
    PASS
    if (lane % 3 == 0) result += bonus;";
    let is_chosen = |i: u32| (i % GROUP).is_multiple_of(3);
    assert_in_groups(cl, body, |i| (ahead(i, 1) << u32::from(is_chosen(ahead(i, 1)))) + 500 * u32::from(is_chosen(i)));
}

/// Kept once for the group, it must still change once between two barriers, not once for each work-item.
fn with_a_uniform_variable_that_changes(cl: &Cl) {
    let body = "uint state = group, sum = 0;
    while (state < 500) { sum += state; state = state * 3 + 1; PASS }
    result += sum * 1000;";
    let states =
        |i| std::iter::successors(Some(i / GROUP), |state| Some(state * 3 + 1)).take_while(|&state| state < 500);
    assert_in_groups(cl, body, |i| ahead(i, states(i).count() as u32) + states(i).sum::<u32>() * 1000);
}

fn in_three_dimensions(cl: &Cl) {
    let body = "local uint cube[2][3][5];
    size_t x = get_local_id(0), y = get_local_id(1), z = get_local_id(2);
    cube[z][y][x] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    result = cube[1 - z][2 - y][4 - x];";
    let mirror = |id: u32, size: u32| id / size * size + size - 1 - id % size;
    let range = Range::new([10, 6, 4]).local([5, 3, 2]).offset([3, 1, 4]);
    assert_body(cl, body, range, |i| (mirror(i / 60, 2) * 6 + mirror(i / 10 % 6, 3)) * 10 + mirror(i % 10, 5));
}
