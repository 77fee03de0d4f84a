//! Loads and stores whose addresses follow a pattern only most of the time.

use crate::prelude::*;

tests! {
    Kernel:
        narrow_indices_wrap_around, an_unsigned_index_wraps_back_into_range, clamped_neighbours, reversed_and_strided,
        strided_stores_leave_the_gaps, arguments_may_be_one_buffer,
}

const ITEMS: usize = 301;

/// Checks `value`, an expression in `int i` and `global uint *in`, where `in[k]` is `k`.
#[track_caller]
fn assert_loads(cl: &Cl, value: &str, expected: impl Fn(i32) -> i32) {
    let source = format!(
        "kernel void load(global int *out, global const uint *in, int n) {{ int i = get_global_id(0); out[i] = {value}; }}"
    );
    let (out, input) = (cl.zeroed::<i32>(ITEMS), cl.buffer(&Vec::from_iter(0..1u32 << 16)));
    cl.run(&cl.kernel(&source), ITEMS, &[&out, &input, &(ITEMS as i32)]);
    assert_each(&cl.read(&out), |i| expected(i as i32));
}

fn narrow_indices_wrap_around(cl: &Cl) {
    let value = "in[(uchar)(i + 250)] + in[128 + (char)(i + 3)] + in[(ushort)(3 * i - 20)] + in[(i + 5) % 37]";
    assert_loads(cl, value, |i| (i + 250) % 256 + (i + 131) % 256 + (3 * i - 20).rem_euclid(1 << 16) + (i + 5) % 37);
}

fn an_unsigned_index_wraps_back_into_range(cl: &Cl) {
    assert_loads(cl, "(uint)i - 5u < n ? in[(uint)i - 5u] : -1", |i| (i - 5).max(-1));
}

fn clamped_neighbours(cl: &Cl) {
    let last = ITEMS as i32 - 1;
    assert_loads(cl, "in[max(i - 3, 0)] * 1000 + in[min(i + 3, n - 1)]", |i| (i - 3).max(0) * 1000 + (i + 3).min(last));
}

fn reversed_and_strided(cl: &Cl) {
    let value = "in[n - i] + in[3 * i + 2] * in[3 * i] + in[1000 - 2 * i] + in[i / 2] + in[i * 7 % n]";
    let n = ITEMS as i32;
    assert_loads(cl, value, |i| n - i + (3 * i + 2) * 3 * i + 1000 - 2 * i + i / 2 + i * 7 % n);
}

fn strided_stores_leave_the_gaps(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void store(global uchar *bytes, global uint *words) {
            size_t i = get_global_id(0);
            words[4 * i] = bytes[4 * i] = 1;
            if (i % 3) words[4 * i + 2] = bytes[4 * i + 2] = 2;
        }",
    );
    let (bytes, words) = (cl.buffer(&[9u8; 4 * ITEMS + 64]), cl.buffer(&[9u32; 4 * ITEMS + 64]));
    cl.run(&kernel, ITEMS, &[&bytes, &words]);
    let expected = |at: usize| match (at / 4, at % 4) {
        (..ITEMS, 0) => 1,
        (i @ ..ITEMS, 2) if i % 3 != 0 => 2,
        _ => 9,
    };
    assert_each(&cl.read(&bytes), expected);
    assert_each(&cl.read(&words), |at| expected(at).into());
}

fn arguments_may_be_one_buffer(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void both(global uint *a, global uint *b) {
            size_t i = get_global_id(0);
            uint first = a[2 * i];
            b[2 * i + 1] = first + 1;
            b[2 * i] = a[2 * i + 1] * 2;
        }",
    );
    let data = cl.buffer(&Vec::from_iter((0..2 * ITEMS as u32).map(|k| 10 * k)));
    cl.run(&kernel, ITEMS, &[&data, &data]);
    assert_each(&cl.read(&data), |at| (at as u32 / 2 * 20 + 1) * (2 - at as u32 % 2));
}
