//! `convert_*` between all scalar types, in each rounding mode.

use super::real::{Real, edge_values, largest, preamble, round_to, same, sample};
use crate::prelude::*;

tests! {
    Kernel: integers_saturate, reals_to_integers, integers_to_reals, reals_to_reals;
}

pub struct Mode {
    pub suffix: &'static str,
    round: fn(f64) -> f64,
}

pub const MODES: [Mode; 4] = [
    Mode { suffix: "_rte", round: f64::round_ties_even },
    Mode { suffix: "_rtz", round: f64::trunc },
    Mode { suffix: "_rtp", round: f64::ceil },
    Mode { suffix: "_rtn", round: f64::floor },
];

impl Mode {
    pub fn convert<T: Real>(&self, value: f64) -> f64 {
        let rounded = round_to::<T>(value, self.round);
        if !value.is_finite() {
            value
        } else if rounded.abs() <= largest::<T>() {
            rounded
        } else if (self.round)(0.75f64.copysign(value)) == 0.0 {
            largest::<T>().copysign(value)
        } else {
            f64::INFINITY.copysign(value)
        }
    }

    fn convert_integer<T: Real>(&self, value: i128) -> f64 {
        // Only the last bit that stays, and whether those below are under, at or over a half, decide the rounding.
        let dropped = (128 - value.abs().leading_zeros() as i32 - T::DIGITS).max(0);
        let (kept, rest, unit) = (value.abs() >> dropped, value.abs() % (1 << dropped), 1 << dropped);
        let fraction = if rest == 0 { 0.0 } else { 0.5 + f64::from((2 * rest).cmp(&unit) as i8) / 4.0 };
        let last = (self.round)((((kept & 1) as f64) + fraction).copysign(value as f64)).abs() as i128;
        self.convert::<T>(((((kept & !1) + last) << dropped) * value.signum()) as f64)
    }
}

struct Integer {
    name: &'static str,
    min: i128,
    max: i128,
}

const fn integer(name: &'static str, bits: u32, signed: bool) -> Integer {
    let min = if signed { -(1 << (bits - 1)) } else { 0 };
    Integer { name, min, max: min + (1 << bits) - 1 }
}

const INTEGERS: [Integer; 8] = [
    integer("char", 8, true),
    integer("uchar", 8, false),
    integer("short", 16, true),
    integer("ushort", 16, false),
    integer("int", 32, true),
    integer("uint", 32, false),
    integer("long", 64, true),
    integer("ulong", 64, false),
];

impl Integer {
    fn wrap(&self, value: i64) -> i128 {
        (i128::from(value) - self.min).rem_euclid(self.max - self.min + 1) + self.min
    }
}

/// Numbers of all lengths, many with few bits set, which makes for ties and near misses.
fn integer_values() -> Vec<i64> {
    let mut rng = Rng::with_seed(1);
    let mut values: Vec<_> = (0..600).map(|_| rng.i64(..) >> rng.u8(..64)).collect();
    for top in 0..64 {
        for below in [0, 11, 24, 53] {
            let tie = (1i64 << top) | (1u64 << top >> below) as i64;
            values.extend([tie, tie.wrapping_sub(1), tie.wrapping_add(1), tie.wrapping_neg(), !tie]);
        }
    }
    values
}

fn real_values<T: Real>() -> Vec<T> {
    let near_integers = integer_values().into_iter().map(|value| T::nearest(value as f64 / 2.0));
    edge_values().into_iter().chain(sample(2, 1000)).chain(near_integers).collect()
}

/// Evaluates each expression of `x` for each input.
fn convert<In: Plain, Out: Plain>(
    cl: &Cl,
    preamble: &str,
    [input, output]: [&str; 2],
    expressions: &[String],
    inputs: &[In],
) -> Vec<Vec<Out>> {
    let store = |(row, expression)| format!("results[{row} * get_global_size(0) + i] = {expression};\n");
    let kernel = cl.kernel(&format!(
        "{preamble}kernel void convert(global {output} *results, global const {input} *inputs) {{
            size_t i = get_global_id(0);
            {input} x = inputs[i];
            {}
        }}",
        expressions.iter().enumerate().map(store).collect::<String>()
    ));
    let results = cl.zeroed::<Out>(expressions.len() * inputs.len());
    cl.run(&kernel, inputs.len(), &[&results, &cl.buffer(inputs)]);
    cl.read(&results).chunks(inputs.len()).map(<[Out]>::to_vec).collect()
}

fn with_modes() -> impl Iterator<Item = (&'static Integer, &'static Mode)> {
    INTEGERS.iter().flat_map(|integer| MODES.iter().map(move |mode| (integer, mode)))
}

fn integers_saturate(cl: &Cl) {
    let pairs = || INTEGERS.iter().flat_map(|from| INTEGERS.iter().map(move |to| (from, to)));
    let calls: Vec<_> = pairs().map(|(from, to)| format!("convert_{}_sat(({})x)", to.name, from.name)).collect();
    let inputs = integer_values();
    let results = convert::<i64, i64>(cl, "", ["long", "long"], &calls, &inputs);
    for (((from, to), call), results) in pairs().zip(&calls).zip(results) {
        for (&x, got) in inputs.iter().zip(results) {
            assert_eq!(got, from.wrap(x).clamp(to.min, to.max) as i64, "{call} of {x}");
        }
    }
}

fn reals_to_integers(cl: &Cl) {
    fn from<T: Real>(cl: &Cl) {
        let calls: Vec<_> =
            with_modes().map(|(to, mode)| format!("convert_{}_sat{}(x)", to.name, mode.suffix)).collect();
        let inputs = real_values::<T>();
        let results = convert::<T, i64>(cl, &preamble::<T>(cl), ["T", "long"], &calls, &inputs);
        for (((to, mode), call), results) in with_modes().zip(&calls).zip(results) {
            for (x, got) in inputs.iter().zip(results) {
                assert_eq!(got, ((mode.round)(x.value()) as i128).clamp(to.min, to.max) as i64, "{call} of {x:?}");
            }
        }
    }
    from::<f32>(cl);
    from::<f64>(cl);
    from::<f16>(cl);
}

fn integers_to_reals(cl: &Cl) {
    fn to<T: Real>(cl: &Cl) {
        let call = |(from, mode): (&Integer, &Mode)| format!("convert_{}{}(({})x)", T::NAME, mode.suffix, from.name);
        let (calls, inputs): (Vec<_>, _) = (with_modes().map(call).collect(), integer_values());
        let results = convert::<i64, T>(cl, &preamble::<T>(cl), ["long", "T"], &calls, &inputs);
        for (((from, mode), call), results) in with_modes().zip(&calls).zip(results) {
            for (&x, got) in inputs.iter().zip(results) {
                assert_eq!(got.value(), mode.convert_integer::<T>(from.wrap(x)), "{call} of {x}");
            }
        }
    }
    to::<f32>(cl);
    to::<f64>(cl);
    to::<f16>(cl);
}

fn reals_to_reals(cl: &Cl) {
    fn narrow<From: Real, To: Real>(cl: &Cl) {
        // A cast rounds to nearest, too.
        let modes = || MODES.iter().chain(&MODES[..1]);
        let mut calls: Vec<_> = MODES.iter().map(|mode| format!("convert_{}{}(x)", To::NAME, mode.suffix)).collect();
        calls.push("(T)x".into());
        cl.require(From::EXTENSION);
        let inputs = real_values::<From>();
        let results = convert::<From, To>(cl, &preamble::<To>(cl), [From::NAME, "T"], &calls, &inputs);
        for ((mode, call), results) in modes().zip(&calls).zip(results) {
            for (x, got) in inputs.iter().zip(results) {
                assert!(same(got.value(), mode.convert::<To>(x.value())), "{call} of {x:?} is {got:?}");
            }
        }
    }
    narrow::<f64, f32>(cl);
    narrow::<f32, f16>(cl);
    narrow::<f64, f16>(cl);
}
