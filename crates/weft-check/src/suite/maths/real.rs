//! The three floating-point types, their test values, and errors in units of the last place.

use std::f64::consts::FRAC_PI_2;
use std::fmt::Debug;

use crate::prelude::*;

pub trait Real: Plain + Debug {
    const NAME: &str;
    /// Empty for a type that every device has.
    const EXTENSION: &str;
    const DIGITS: i32;
    /// The smallest normal number is two to this.
    const MIN_EXPONENT: i32;

    fn nearest(value: f64) -> Self;
    fn value(self) -> f64;
}

impl Real for f16 {
    const NAME: &str = "half";
    const EXTENSION: &str = "cl_khr_fp16";
    const DIGITS: i32 = 11;
    const MIN_EXPONENT: i32 = -14;

    fn nearest(value: f64) -> Self {
        // `from_f64` may round twice.
        Self::from_f64(round_to::<Self>(value, f64::round_ties_even))
    }

    fn value(self) -> f64 {
        self.into()
    }
}

impl Real for f32 {
    const NAME: &str = "float";
    const EXTENSION: &str = "";
    const DIGITS: i32 = 24;
    const MIN_EXPONENT: i32 = -126;

    fn nearest(value: f64) -> Self {
        value as f32
    }

    fn value(self) -> f64 {
        self.into()
    }
}

impl Real for f64 {
    const NAME: &str = "double";
    const EXTENSION: &str = "cl_khr_fp64";
    const DIGITS: i32 = 53;
    const MIN_EXPONENT: i32 = -1022;

    fn nearest(value: f64) -> Self {
        value
    }

    fn value(self) -> f64 {
        self
    }
}

pub fn two_to(exponent: i32) -> f64 {
    f64::from(exponent).exp2()
}

pub fn largest<T: Real>() -> f64 {
    (2.0 - two_to(1 - T::DIGITS)) * two_to(1 - T::MIN_EXPONENT)
}

/// The spacing of `T` at `value`.
pub fn ulp<T: Real>(value: f64) -> f64 {
    let exponent = (value.abs().to_bits() >> 52) as i32 - 1023;
    two_to(exponent.max(T::MIN_EXPONENT) + 1 - T::DIGITS)
}

/// Rounds to the digits of `T` as `round` does to integers. The result may exceed the range of `T`.
pub fn round_to<T: Real>(value: f64, round: fn(f64) -> f64) -> f64 {
    round(value / ulp::<T>(value)) * ulp::<T>(value)
}

/// Infinite for a wrong NaN, a wrong infinity, or a zero of the wrong sign.
pub fn ulp_error<T: Real>(got: T, wanted: f64) -> f64 {
    let (got, rounded) = (got.value(), T::nearest(wanted).value());
    if got.is_nan() || wanted.is_nan() || rounded.is_infinite() || (got == 0.0 && wanted == 0.0) {
        return if same(got, rounded) { 0.0 } else { f64::INFINITY };
    }
    (got - wanted).abs() / ulp::<T>(wanted)
}

/// Tells zeros apart, but not NaNs.
pub fn same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

/// The start of a program on the type `T`, which it calls `T`. Skips the test on a device without that type.
pub fn preamble<T: Real>(cl: &Cl) -> String {
    cl.require(T::EXTENSION);
    let pragma = format!("#pragma OPENCL EXTENSION {} : enable\n", T::EXTENSION);
    format!("{}#define T {}\n", if T::EXTENSION.is_empty() { "" } else { &pragma }, T::NAME)
}

pub fn edge_values<T: Real>() -> Vec<T> {
    let (tiny, normal, below_one) = (ulp::<T>(0.0), two_to(T::MIN_EXPONENT), 1.0 - two_to(-T::DIGITS));
    [0.0, tiny, normal, 0.5, below_one, 1.0, 1.5, 2.0, 3.0, 9.0, 34.04, 1e10, largest::<T>(), f64::INFINITY, f64::NAN]
        .iter()
        .flat_map(|&value| [T::nearest(value), T::nearest(-value)])
        .collect()
}

/// A mix of all magnitudes, everyday ones, and those where functions have their zeros.
pub fn sample<T: Real>(seed: u64, length: usize) -> Vec<T> {
    let mut rng = Rng::with_seed(seed);
    let mut next = |any: T| {
        let unit = rng.f64();
        let magnitude = match rng.u8(..7) {
            // Only quiet NaNs have prescribed results.
            0 | 1 if !any.value().is_nan() => any.value(),
            2 => unit * 4.0,
            3 => (unit * 15.0 - 4.0).exp2(),
            4 => 1.0 + (unit - 0.5) * two_to(-rng.i32(0..T::DIGITS)),
            5 => (unit * 28.0).exp2().floor() * if rng.bool() { FRAC_PI_2 } else { 0.5 },
            _ => unit,
        };
        T::nearest(if rng.bool() { magnitude } else { -magnitude })
    };
    random::<T>(seed, length).into_iter().map(&mut next).collect()
}

/// Every pair of edge values, and then `length` pairs of others.
pub fn pairs<T: Real>(length: usize) -> (Vec<T>, Vec<T>) {
    let edges = edge_values::<T>();
    let crossed = edges.iter().flat_map(|&x| edges.iter().map(move |&y| (x, y)));
    crossed.chain(sample(1, length).into_iter().zip(sample(2, length))).unzip()
}

/// Evaluates each expression of `x`, `y` and the `int` `n` for each pair. `n` is [`integer_of`] `y`.
pub fn evaluate<T: Real>(cl: &Cl, expressions: &[&str], xs: &[T], ys: &[T]) -> Vec<Vec<T>> {
    let store = |(row, expression)| format!("results[{row} * get_global_size(0) + i] = {expression};\n");
    let kernel = cl.kernel(&format!(
        "{}kernel void evaluate(global T *results, global const T *xs, global const T *ys, global const int *ns) {{
            size_t i = get_global_id(0);
            T x = xs[i], y = ys[i], second;
            int n = ns[i], exponent;
            {}
        }}",
        preamble::<T>(cl),
        expressions.iter().enumerate().map(store).collect::<String>()
    ));
    let ns: Vec<_> = ys.iter().map(|y| integer_of(y.value())).collect();
    let results = cl.zeroed::<T>(expressions.len() * xs.len());
    cl.run(&kernel, xs.len(), &[&results, &cl.buffer(xs), &cl.buffer(ys), &cl.buffer(&ns)]);
    cl.read(&results).chunks(xs.len()).map(<[T]>::to_vec).collect()
}

pub fn integer_of(y: f64) -> i32 {
    y as i32
}
