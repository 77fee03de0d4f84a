//! Kernels that treat all members of their vectors alike, at least for a while.

use crate::prelude::*;

tests! {
    Kernel:
        whole_vectors_meet_other_operands, whole_vectors_in_loops_and_branches, whole_vectors_at_any_address,
        whole_vectors_change_their_type, one_member_is_needed_early,
}

const ITEMS: u32 = 301;

/// Checks `body` for each width. It computes `V sum` from `int i`, `n` and `global V *in`, whose elements are 0, 1,
/// 2 and so on. `expected` is given the work-item, the member, and that member of any vector of `in`.
#[track_caller]
fn assert_sums(cl: &Cl, body: &str, expected: impl Fn(u32, u32, &dyn Fn(u32) -> u32) -> u32) {
    for width in [2, 4, 8, 16] {
        let source = format!(
            "#define V uint{width}
            #define CONVERT(type) convert_##type##{width}
            kernel void test(global V *out, global const V *in, int n) {{
                int i = get_global_id(0);
                if (i >= n) return;
                V sum;
                {body}
                out[i] = sum;
            }}"
        );
        let out = cl.buffer(&vec![u32::MAX; ((ITEMS + 3) * width) as usize]);
        let input = cl.buffer(&Vec::from_iter(0..(ITEMS + 8) * width));
        cl.run(&cl.kernel(&source), ITEMS as usize + 3, &[&out, &input, &(ITEMS as i32)]);
        assert_each(&cl.read(&out), |at| match (at as u32 / width, at as u32 % width) {
            (ITEMS.., _) => u32::MAX,
            (i, member) => expected(i, member, &|vector| vector * width + member),
        });
    }
}

fn whole_vectors_meet_other_operands(cl: &Cl) {
    let body = "sum = (in[i] + in[i + 1]) * in[3] + in[i + 2] * (uint)(i * i % 7) + (uint)n;";
    assert_sums(cl, body, |i, _, at| (at(i) + at(i + 1)) * at(3) + at(i + 2) * (i * i % 7) + ITEMS);
}

fn whole_vectors_in_loops_and_branches(cl: &Cl) {
    let body = "sum = in[i];
        for (int k = 0; k < n % 8; k++) sum = 3 * sum + in[i + k];
        for (int k = 0; k < i % 4; k++) sum += in[i + k];
        if (i % 3 == 0) sum = max(sum, 5000 - in[i]);";
    assert_sums(cl, body, |i, _, at| {
        let sum = (0..ITEMS % 8).fold(at(i), |sum, k| 3 * sum + at(i + k)) + (0..i % 4).map(|k| at(i + k)).sum::<u32>();
        if i % 3 == 0 { sum.max(5000 - at(i)) } else { sum }
    });
}

fn whole_vectors_at_any_address(cl: &Cl) {
    let body = "sum = in[i * 7 % n] + 2 * in[clamp(i - 2, 0, n - 5)] + 3 * in[n - i];";
    assert_sums(cl, body, |i, _, at| at(i * 7 % ITEMS) + 2 * at(i.clamp(2, ITEMS - 3) - 2) + 3 * at(ITEMS - i));
}

fn whole_vectors_change_their_type(cl: &Cl) {
    let body = "sum = CONVERT(uint)(CONVERT(float)(CONVERT(uchar)(in[i])) * 0.5f);
        sum += CONVERT(uint)(CONVERT(ulong)(in[i]) << 31 >> 32);";
    assert_sums(cl, body, |i, _, at| at(i) % 256 / 2 + at(i) / 2);
}

fn one_member_is_needed_early(cl: &Cl) {
    let body = "V own = in[i] + in[i + 1] + in[i + 2];
        sum = own;
        sum.s0 = 5 * own.s0;
        sum.s1 = 5 * (own.s1 + sum.s0);";
    assert_sums(cl, body, |i, member, at| match (member, 3 * at(i + 1)) {
        (0, own) => 5 * own,
        (1, own) => 5 * (own + 5 * (own - 3)),
        (_, own) => own,
    });
}
