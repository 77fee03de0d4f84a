//! Tests of bounds whose limit falls before, inside and after a tile of work-items.

use super::in_every_variant;
use crate::prelude::*;

tests! {
    Process: every_comparison_guards, members_under_a_guard;
}

const WIDTH: usize = 128;
const HEIGHT: usize = 4;
const LIMITS: [i32; 10] = [i32::MIN, -1, 0, 1, 3, 31, 32, 61, 128, i32::MAX];

/// A condition on `x`, `y` and the limit `n`, in OpenCL C and in Rust.
type Guard = (&'static str, fn(i32, i32, i32) -> bool);

const GUARDS: [Guard; 8] = [
    ("x < n", |x, _, n| x < n),
    ("x >= n", |x, _, n| x >= n),
    ("n >= x", |x, _, n| n >= x),
    ("(uint)x > (uint)n", |x, _, n| x as u32 > n as u32),
    ("get_global_id(0) < n", |x, _, n| (x as u64) < n as u64),
    ("!(x >= n || y >= 3)", |x, y, n| x < n && y < 3),
    ("x < 2 || x - 9 > n", |x, _, n| x < 2 || x - 9 > n),
    ("(int)((uint)x + n) > 40", |x, _, n| x.wrapping_add(n) > 40),
];

/// Runs `body` on `members` words for each work-item. The limit comes from memory, so that no variant knows it.
fn assert_guarded(cl: &Cl, (condition, holds): Guard, body: &str, members: usize, expected: fn(u32) -> u32) {
    let kernel = cl.kernel(&format!(
        "kernel void test(global uint *out, global const uint *in, global const int *limit) {{
            int x = get_global_id(0), y = get_global_id(1), n = *limit, i = y * {WIDTH} + x;
            if ({condition}) {{ {body} }}
        }}"
    ));
    let words = WIDTH * HEIGHT * members;
    let input = cl.buffer(&Vec::from_iter(0..words as u32));
    for limit in LIMITS {
        let out = cl.buffer(&vec![u32::MAX; words]);
        cl.run(&kernel, Range::new([WIDTH, HEIGHT]).local([32, HEIGHT]), &[&out, &input, &cl.buffer(&[limit])]);
        for (word, got) in cl.read(&out).into_iter().enumerate() {
            let (x, y) = (word / members % WIDTH, word / members / WIDTH);
            let wanted = if holds(x as i32, y as i32, limit) { expected(word as u32) } else { u32::MAX };
            assert_eq!(got, wanted, "`{condition}` at {x}, {y} with n = {limit}");
        }
    }
}

fn every_comparison_guards() {
    in_every_variant(|cl| {
        for guard in GUARDS {
            assert_guarded(cl, guard, "out[i] = 3 * in[i];", 1, |word| 3 * word);
        }
    });
}

fn members_under_a_guard() {
    in_every_variant(|cl| {
        let body = "uint3 v = vload3(i, in); vstore3((uint3)(v.y, v.z + 7, v.x * 5), i, out);";
        let expected = |word: u32| match word % 3 {
            0 => word + 1,
            1 => word + 8,
            _ => (word - 2) * 5,
        };
        assert_guarded(cl, GUARDS[0], body, 3, expected);
    });
}
