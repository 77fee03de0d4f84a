//! Work-items that take different ways through one kernel.

use super::assert_body;
use crate::prelude::*;

tests! {
    Kernel:
        loops_end_at_different_times, break_and_continue_in_nested_loops, a_uniform_counter_leaves_a_divergent_loop,
        early_returns_keep_earlier_stores, switches_fall_through, a_loop_has_two_entries, a_guarded_division_is_skipped,
        a_called_function_diverges,
}

/// No multiple of any vector's width.
const ITEMS: usize = 211;

fn loops_end_at_different_times(cl: &Cl) {
    let body = "for (uint n = i + 1; n != 1; n = n & 1 ? 3 * n + 1 : n / 2) result++;";
    let next = |&n: &u32| (n != 1).then(|| if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
    assert_body(cl, body, ITEMS, |i| std::iter::successors(Some(i + 1), next).count() as u32 - 1);
}

fn break_and_continue_in_nested_loops(cl: &Cl) {
    let body = "for (uint a = 0; a < 9; a++) {
        if ((a + i) % 3 == 0) continue;
        for (uint b = 0; ; b++) {
            if (b > (i ^ a) % 5) break;
            result += a * b + 1;
            if (result > 40 + i / 4) goto done;
        }
    }
    result += 1000;
    done:;";
    assert_body(cl, body, ITEMS, |i| {
        let terms = (0..9).filter(|a| (a + i) % 3 != 0).flat_map(|a| (0..=(i ^ a) % 5).map(move |b| a * b + 1));
        let sum = terms
            .into_iter()
            .try_fold(0, |sum, term| if sum + term > 40 + i / 4 { Err(sum + term) } else { Ok(sum + term) });
        sum.map_or_else(|early| early, |sum| sum + 1000)
    });
}

/// Inside the loop all running work-items agree on the counter; after it they do not.
fn a_uniform_counter_leaves_a_divergent_loop(cl: &Cl) {
    let body = "uint k = 0;
    while (k * k < i) k++;
    result = k * 1000 + (k > 7 ? 1 : 2);";
    assert_body(cl, body, ITEMS, |i| (0..).find(|k| k * k >= i).map_or(0, |k| k * 1000 + if k > 7 { 1 } else { 2 }));
}

fn early_returns_keep_earlier_stores(cl: &Cl) {
    let body = "for (uint k = 1; k < 6; k++) {
        out[i] = k;
        if (i % 7 == k) return;
    }
    result = 99;";
    assert_body(cl, body, ITEMS, |i| if (1..6).contains(&(i % 7)) { i % 7 } else { 99 });
}

fn switches_fall_through(cl: &Cl) {
    let body = "switch (i % 6) {
        case 4: result += 1;
        default: result += 10; break;
        case 1: if (i > 100) break; result += 100;
        case 2: result += 1000;
    }";
    assert_body(cl, body, ITEMS, |i| match i % 6 {
        4 => 11,
        1 if i > 100 => 0,
        1 => 1100,
        2 => 1000,
        _ => 10,
    });
}

fn a_loop_has_two_entries(cl: &Cl) {
    let body = "int left = i % 4;
    if (i & 8) goto second;
    first: result = result * 3 + 1;
    second: result = result * 5 + 2;
    if (left-- > 0) goto first;";
    assert_body(cl, body, ITEMS, |i| (0..i % 4).fold(if i & 8 == 0 { 7 } else { 2 }, |x, _| (x * 3 + 1) * 5 + 2));
}

fn a_guarded_division_is_skipped(cl: &Cl) {
    let body = "long by = (long)(i % 5) - 2;
    if (by != 0 && by != -1) result = LONG_MIN / by >> 40;";
    assert_body(cl, body, ITEMS, |i| i64::MIN.checked_div(i64::from(i % 5) - 2).map_or(0, |it| (it >> 40) as u32));
}

fn a_called_function_diverges(cl: &Cl) {
    let kernel = cl.kernel(
        "__attribute__((noinline)) uint gcd(uint a, uint b, global uint *calls) {
            atomic_inc(calls);
            while (b) { uint rest = a % b; a = b; b = rest; }
            return a;
        }
        kernel void divisors(global uint *out, global uint *calls) {
            uint i = get_global_id(0);
            if (i % 3) out[i] = gcd(i, 40, calls);
        }",
    );
    let (out, calls) = (cl.zeroed::<u32>(ITEMS), cl.zeroed::<u32>(1));
    cl.run(&kernel, ITEMS, &[&out, &calls]);
    let gcd = |i: usize| (1..=40).rfind(|&by| i.is_multiple_of(by) && 40 % by == 0).unwrap_or(1) as u32;
    assert_each(&cl.read(&out), |i| if i % 3 == 0 { 0 } else { gcd(i) });
    assert_eq!(cl.read(&calls), [(0..ITEMS).filter(|i| i % 3 != 0).count() as u32]);
}
