//! Divisions of `float` that a specialised kernel does together must still be correctly rounded.

use super::open_specialising;
use crate::prelude::*;

tests! {
    Process: quotients_next_to_a_tie, quotients_at_the_ends_of_the_range, quotients_by_integers;
}

const SIGNIFICANDS: std::ops::Range<u64> = 1 << 23..1 << 24;

/// A work-item's numerators differ only in sign, or are zero, so that no rare case hides a wrong usual one.
fn assert_rounded<T: Plain>(divisor_type: &str, pairs: &[(f32, T)], to_float: fn(T) -> f32) {
    let cl = open_specialising();
    let source = format!(
        "kernel void divide(global float4 *out, global const float4 *a, global const {divisor_type} *b) {{
            size_t i = get_global_id(0);
            out[i] = (float4)(a[i].lo / (float)b[i], a[i].z / b[i], a[i].w / b[i]);
        }}"
    );
    let kernel = cl.build(&source, "-cl-fp32-correctly-rounded-divide-sqrt").kernel("divide");
    let (numerators, divisors): (Vec<_>, Vec<_>) =
        pairs.iter().flat_map(|&(a, b)| [([a, -a, -a, a], b), ([a, 0.0, -0.0, -a], b)]).unzip();
    let out = cl.zeroed::<[f32; 4]>(divisors.len());
    cl.run(&kernel, divisors.len(), &[&out, &cl.buffer(&numerators), &cl.buffer(&divisors)]);
    let bits = |quotients: [f32; 4]| quotients.map(|quotient| (!quotient.is_nan()).then(|| quotient.to_bits()));
    assert_each(&cl.read(&out).into_iter().map(bits).collect::<Vec<_>>(), |index| {
        bits(numerators[index].map(|numerator| numerator / to_float(divisors[index])))
    });
}

/// Significands whose quotient lies as near to the middle between two floats as any can.
fn nearly_tied(divisor: u64) -> impl Iterator<Item = (f32, f32)> {
    let halve = move |value: u64| (value + value % 2 * divisor) / 2;
    // `numerator * 2^24` or `* 2^25` then leaves a remainder of 1 or -1.
    let numerators = std::iter::successors(Some(1), move |&value| Some(halve(value))).skip(24).take(2);
    let numerators = numerators.flat_map(move |first| [first, first + divisor, divisor - first, 2 * divisor - first]);
    numerators
        .filter(|numerator| SIGNIFICANDS.contains(numerator))
        .map(move |numerator| (numerator as f32, divisor as f32))
}

fn quotients_next_to_a_tie() {
    let divisors = SIGNIFICANDS.rev().step_by(2).take(1000).chain(SIGNIFICANDS.skip(1).step_by(62));
    assert_rounded("float", &divisors.flat_map(nearly_tied).collect::<Vec<_>>(), |divisor| divisor);
}

/// Some floats of each exponent, with zeros, denormals, infinities and NaN.
fn of_every_exponent() -> Vec<f32> {
    let mut rng = Rng::with_seed(1);
    let fractions = |exponent: u32| [0, 1, 0x7f_ffff, rng.u32(..1 << 23)].map(|fraction| exponent << 23 | fraction);
    (0..256).flat_map(fractions).map(f32::from_bits).collect()
}

fn quotients_at_the_ends_of_the_range() {
    let values = of_every_exponent();
    let by_each = |&a: &f32| values.iter().map(move |&b| (a, b));
    let negated = values.iter().flat_map(|&b| [(0.0, -b), (1.0, -b)]);
    let pairs: Vec<_> = values.iter().flat_map(by_each).chain(negated).collect();
    assert_rounded("float", &pairs, |divisor| divisor);
}

fn quotients_by_integers() {
    let divisors = (0..32).flat_map(|bit| [1_i32 << bit, (1_i32 << bit).wrapping_sub(1), -0x5555_5555 >> bit]);
    let pairs: Vec<_> = divisors.flat_map(|b| of_every_exponent().into_iter().map(move |a| (a, b))).collect();
    assert_rounded("int", &pairs, |divisor| divisor as f32);
}
