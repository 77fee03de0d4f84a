//! Kernels that take the preferred multiple of a group's size for a warp. They are races, but work on GPUs.

use crate::prelude::*;

tests! {
    Kernel: sums_without_barriers, one_lane_reads_the_others, a_function_that_asks_to_stay_a_call,
        volatile_sums_may_assume_32, rows_pass_values_on, lanes_meet_again_after_a_contended_sum;
}

const GROUP: usize = 128;

/// `body` leaves in the first word of each `WARP` of `t` their sum.
fn assert_sums(cl: &Cl, functions: &str, body: &str, warp: Option<usize>) {
    cl.require_weft();
    cl.require_no_sanitizer();
    let multiple = || info!(usize, clGetDeviceInfo(cl.device.raw(), CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE));
    let warp = warp.unwrap_or_else(multiple);
    let source = format!(
        "{functions}
        kernel void test(global uint *sums) {{
            local uint t[{GROUP} + WARP];
            uint i = get_local_id(1) * get_local_size(0) + get_local_id(0), lane = i % WARP;
            t[i] = i;
            {body}
            if (lane == 0) sums[i / WARP] = t[i];
        }}"
    );
    for (options, rows) in [("", 1), ("", 16), ("-cl-opt-disable", 1)] {
        let kernel = cl.build(&source, &format!("-D WARP={warp} {options}")).kernel("test");
        let sums = cl.zeroed::<u32>(GROUP / warp);
        cl.run(&kernel, Range::new([GROUP / rows, rows]).local([GROUP / rows, rows]), &[&sums]);
        assert_each(&cl.read(&sums), |n| (n * warp..(n + 1) * warp).sum::<usize>() as u32);
    }
}

fn sums_without_barriers(cl: &Cl) {
    assert_sums(cl, "", "for (uint step = WARP / 2; step; step /= 2) if (lane < step) t[i] += t[i + step];", None);
}

fn one_lane_reads_the_others(cl: &Cl) {
    assert_sums(cl, "", "if (lane == 0) for (uint k = 1; k < WARP; k++) t[i] += t[i + k];", None);
}

fn a_function_that_asks_to_stay_a_call(cl: &Cl) {
    let function = "__attribute__((noinline)) void sum(local uint *own, uint lane) {
        for (uint step = WARP / 2; step; step /= 2) if (lane < step) own[0] += own[step];
    }";
    assert_sums(cl, function, "sum(t + i, lane);", None);
}

fn volatile_sums_may_assume_32(cl: &Cl) {
    let body = "volatile local uint *v = t + i;
    v[0] = i;
    if (lane < 16) v[0] += v[16], v[0] += v[8], v[0] += v[4], v[0] += v[2], v[0] += v[1];";
    assert_sums(cl, "", body, Some(32));
}

/// Each work-item writes only its own row, but in the column that the others read next.
fn rows_pass_values_on(cl: &Cl) {
    let body = "local uint rows[128][WARP + 1];
    rows[i][0] = i;
    for (uint j = 1; j < WARP; j++) rows[i][j] = rows[i - lane + (lane + 1) % WARP][j - 1];
    for (uint j = 1; j < WARP; j++) t[i] += rows[i][j];";
    assert_sums(cl, "", body, None);
}

/// Some lanes retry a compare-exchange, as GROMACS adds floats, while the others could already write the next values.
fn lanes_meet_again_after_a_contended_sum(cl: &Cl) {
    const ROUNDS: u32 = 20;
    const GROUPS: usize = 64;
    cl.require_weft();
    cl.require_no_sanitizer();
    let source = "kernel void test(volatile global uint *total, uint rounds) {
        local uint t[128];
        uint i = get_local_id(0);
        for (uint round = 0; round < rounds; round++) {
            t[i] = round * i;
            if (i % 8 < 3) {
                uint sum = 0, seen, old = *total;
                for (uint k = i / 8 * 8; k < i / 8 * 8 + 8; k++) sum += t[k];
                while ((seen = atomic_cmpxchg(total, old, old + sum)) != old) old = seen;
            }
        }
    }";
    let total = cl.zeroed::<u32>(1);
    cl.run(&cl.build(source, "").kernel("test"), Range::new([GROUPS * GROUP]).local([GROUP]), &[&total, &ROUNDS]);
    let of_one_group = 3 * (0..ROUNDS).sum::<u32>() * (0..GROUP as u32).sum::<u32>();
    assert_each(&cl.read(&total), |_| GROUPS as u32 * of_one_group);
}
