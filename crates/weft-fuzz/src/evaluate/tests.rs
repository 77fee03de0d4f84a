//! The expected values here are worked out from the specification and from Weft's rules, not taken from a device.

use weft_client::Range;

use super::{Choices, Result, evaluate};
use crate::{Case, Recipe, generate};

const ITEMS: usize = 8;
const SUB_GROUPS_OF_FOUR: Choices = Choices { sub_group_size: Some(4), orders_zeros: false };

/// What each work-item of one group leaves in `result`.
fn run_with(choices: Choices, body: &str) -> Result<Vec<u32>> {
    let mut setup = generate(0, &Recipe::default()).case.setup;
    setup.range = Range::new([ITEMS]).local([ITEMS]);
    setup.launches.truncate(1);
    let source = format!(
        "uint first_odd(uint from) {{ for (uint i = from; ; i++) if (i % 2) return i; }}
         kernel void k0(global uint *out) {{ uint id = get_global_id(0), result = 0; {body}; out[id] = result; }}"
    );
    let bytes = evaluate(&Case { setup, source }, choices)?;
    Ok(bytes.as_chunks().0[..ITEMS].iter().map(|word| u32::from_le_bytes(*word)).collect())
}

fn run(body: &str) -> Vec<u32> {
    run_with(SUB_GROUPS_OF_FOUR, body).unwrap_or_else(|why| panic!("{body}: {why}"))
}

#[test]
fn expressions_follow_the_language() {
    let cases = [
        ("(uchar)200 + (uchar)100", 300),
        ("-1 < 1u", 0),
        ("-1l < 1u", 1),
        ("1u << 33", 2),
        ("-7 / 2 * 10 + -7 % 2", -31i32 as u32),
        ("((char4)(1, 2, 3, 4) < (char4)(3)).s1", u32::MAX),
        ("((uint2)(1, 0x80000000u) ? (uint2)(5) : (uint2)(6)).x", 6),
        ("mul_hi(-2, 3)", u32::MAX),
        ("rotate((uchar)0x81u, (uchar)9)", 3),
        ("as_ushort((half)2049.0000001)", 0x6801),
        ("as_uint((float)0x20000020000001l)", 0x5a000001),
        ("(1ULL << 100) / 3 >> 96", 5),
    ];
    for (expression, expected) in cases {
        assert_eq!(run(&format!("result = {expression}"))[0], expected, "{expression}");
    }
}

#[test]
fn open_values_are_those_of_weft() {
    let cases = [
        ("(int)INFINITY", i32::MAX as u32),
        ("(uchar)-1.0f + (int)NAN", 0),
        ("7 / 0 * 10 + 7 % 0", 70),
        ("(-2147483647 - 1) / -1", 1 << 31),
        ("((int3)(1, 2, 3))[7] * 10 + ((int3)(1, 2, 3))[4]", 31),
        ("as_uint(fmin(0.0f, -0.0f))", 0),
    ];
    for (expression, expected) in cases {
        assert_eq!(run(&format!("result = {expression}"))[0], expected, "{expression}");
    }
    let on_gpu = Choices { orders_zeros: true, ..SUB_GROUPS_OF_FOUR };
    assert_eq!(run_with(on_gpu, "result = as_uint(fmin(0.0f, -0.0f))").unwrap()[0], 1 << 31);
}

#[test]
fn lanes_meet_where_the_source_says() {
    let ballot = "result = sub_group_ballot(1).x";
    let by_break = format!("for (int i = 0; i < 2; i++) if (id % 2 == i) {{ {ballot}; break; }}");
    assert_eq!(run(&by_break), [5, 10, 5, 10, 5, 10, 5, 10]);
    assert_eq!(run(&format!("{by_break} {ballot}")), [15; ITEMS]);
    assert_eq!(
        run(&format!("for (int i = 0; i < 2; i++) {{ if (id % 4 == i) continue; {ballot}; }}"))[..4],
        [13, 14, 13, 13]
    );
    assert_eq!(run("result = sub_group_reduce_add(first_odd(id))"), [8, 8, 8, 8, 24, 24, 24, 24]);
}

#[test]
fn groups_and_sub_groups_wait_for_each_other() {
    assert_eq!(run("result = work_group_scan_exclusive_add(id)"), [0, 0, 1, 3, 6, 10, 15, 21]);
    let wait = "local uint flag[1]; flag[0] = 0; barrier(CLK_LOCAL_MEM_FENCE);
                if (id == 7) atomic_store(flag, 9); else if (id < 4) while (!(result = atomic_load(flag)))";
    assert_eq!(run(wait), [9, 9, 9, 9, 0, 0, 0, 0]);
}

#[test]
fn a_kernel_without_a_result_is_refused() {
    let cases = [
        ("uint pair[2]; pair[id] = 1", "out of bounds"),
        ("if (id < 4) barrier(CLK_LOCAL_MEM_FENCE)", "same barrier"),
        ("if (id % 2) result = sub_group_reduce_add(1)", "only some"),
        ("result = sin(1.0f)", "sin is unknown"),
    ];
    for (body, reason) in cases {
        assert!(run_with(SUB_GROUPS_OF_FOUR, body).is_err_and(|why| why.contains(reason)), "{body}");
    }
}

#[test]
fn every_exact_kernel_has_a_result() {
    for case in (0..300).map(|seed| generate(seed, &Recipe::default()).case).filter(|case| case.setup.exact) {
        if let Err(why) = evaluate(&case, Choices { sub_group_size: Some(16), orders_zeros: false }) {
            panic!("{why}\n{}", case.source);
        }
    }
}
