//! Functions with a second result, on vectors and in each address space.

use crate::prelude::*;

tests! {
    Kernel: second_results_reach_every_address_space, remquo_gives_the_low_bits_of_the_quotient;
    Host: lgamma_gives_the_sign;
}

fn second_results_reach_every_address_space(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void split(global float4 *parts, global const float4 *values) {
            local float4 shared[8];
            size_t i = get_global_id(0), slot = get_local_id(0);
            float4 own;
            parts += 6 * i;
            parts[0] = fract(values[i], parts + 1);
            parts[2] = modf(values[i], shared + slot);
            parts[3] = shared[slot];
            parts[4] = fract(-values[i], &own);
            parts[5] = own;
        }",
    );
    let values: Vec<_> = random::<[i16; 4]>(1, 40).iter().map(|four| four.map(|k| f32::from(k) / 64.0)).collect();
    let parts = cl.zeroed::<[f32; 4]>(6 * values.len());
    cl.run(&kernel, Range::new([values.len()]).local([8]), &[&parts, &cl.buffer(&values)]);
    let split = |x: f32| [x - x.floor(), x.floor(), x.fract(), x.trunc(), x.ceil() - x, -x.ceil()];
    assert_each(&cl.read(&parts), |i| values[i / 6].map(|x| split(x)[i % 6]));
}

fn remquo_gives_the_low_bits_of_the_quotient(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void divide(global int2 *results, global const float2 *operands) {
            size_t i = get_global_id(0);
            int quotient, rest = remquo(operands[i].x, operands[i].y, &quotient);
            results[i] = (int2)(rest, quotient % 128);
        }",
    );
    let mut rng = Rng::with_seed(2);
    let mut operand = |_| [rng.i128(-9999..9999) << rng.u8(..90), rng.i128(1..50) * [1, -1][rng.usize(..2)]];
    let operands: Vec<_> = (0..1000).map(&mut operand).collect();
    let results = cl.zeroed::<[i32; 2]>(operands.len());
    let floats: Vec<_> = operands.iter().map(|pair| pair.map(|value| value as f32)).collect();
    cl.run(&kernel, operands.len(), &[&results, &cl.buffer(&floats)]);
    assert_each(&cl.read(&results), |i| {
        let [x, y] = operands[i];
        let away = 2 * (x % y).abs() + ((x / y) & 1) > y.abs();
        let quotient = x / y + i128::from(away) * x.signum() * y.signum();
        [(x - quotient * y) as i32, (quotient % 128) as i32]
    });
}

fn lgamma_gives_the_sign(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void gamma(global float *values) {
            int sign;
            float logarithm = lgamma_r(values[get_global_id(0)], &sign);
            values[get_global_id(0)] = sign * exp(logarithm);
        }",
    );
    // Half-integers, from gamma(1/2) by the recurrence in both directions.
    let root = std::f64::consts::PI.sqrt();
    let gamma = |k: i32| {
        let factors = |range: std::ops::Range<i32>| range.map(|j| f64::from(j) + 0.5).product::<f64>();
        root * factors(0..k) / factors(k..0)
    };
    let values = cl.buffer(&(-30..30).map(|k| k as f32 + 0.5).collect::<Vec<_>>());
    cl.run(&kernel, 60, &[&values]);
    for (k, got) in (-30..30).zip(cl.read(&values)) {
        assert!((f64::from(got) / gamma(k) - 1.0).abs() < 1e-4, "at {k} + 1/2: {got}, not {}", gamma(k));
    }
}
