//! What each function should return, and the error that the specification allows it.

use std::f64::consts::PI;

use super::real::integer_of;

/// The C library's functions that Rust lacks.
mod c {
    unsafe extern "C" {
        pub safe fn acosh(x: f64) -> f64;
        pub safe fn asinh(x: f64) -> f64;
        pub safe fn atanh(x: f64) -> f64;
        pub safe fn erf(x: f64) -> f64;
        pub safe fn erfc(x: f64) -> f64;
        pub safe fn fdim(x: f64, y: f64) -> f64;
        pub safe fn ldexp(x: f64, n: i32) -> f64;
        pub safe fn logb(x: f64) -> f64;
        pub safe fn remainder(x: f64, y: f64) -> f64;
        pub safe fn tgamma(x: f64) -> f64;
    }
}

pub struct Function {
    /// An expression for [`super::real::evaluate`].
    pub call: &'static str,
    /// For `float` and `double`. Zero asks for the correctly rounded result.
    pub ulps: f64,
    pub half_ulps: f64,
    pub exact: fn(f64, f64) -> f64,
}

const fn function(call: &'static str, ulps: f64, half_ulps: f64, exact: fn(f64, f64) -> f64) -> Function {
    Function { call, ulps, half_ulps, exact }
}

fn sinpi(x: f64) -> f64 {
    let within = c::remainder(x, 2.0);
    let angle = within.abs().min(1.0 - within.abs());
    (angle * PI).sin().copysign(if angle == 0.0 { x } else { within })
}

fn cospi(x: f64) -> f64 {
    ((0.5 - c::remainder(x, 2.0).abs()) * PI).sin()
}

fn powr(x: f64, y: f64) -> f64 {
    if (y * x.ln()).is_nan() { f64::NAN } else { x.abs().powf(y) }
}

fn rootn(x: f64, y: f64) -> f64 {
    let n = f64::from(integer_of(y));
    let (odd, inverse) = (n % 2.0 != 0.0, 1.0 / n);
    if n == 0.0 || (x < 0.0 && !odd) {
        return f64::NAN;
    }
    // The second factor makes up for the rounding of `inverse`.
    let mending = if x == 0.0 || x.is_infinite() { 1.0 } else { x.abs().powf(inverse.mul_add(-n, 1.0) / n) };
    (x.abs().powf(inverse) * mending).copysign(if odd { x } else { 1.0 })
}

pub const EXPONENTIAL: &[Function] = &[
    function("exp(x)", 3.0, 2.0, |x, _| x.exp()),
    function("exp2(x)", 3.0, 2.0, |x, _| x.exp2()),
    function("exp10(x)", 3.0, 2.0, |x, _| 10f64.powf(x)),
    function("expm1(x)", 3.0, 2.0, |x, _| x.exp_m1()),
    function("sinh(x)", 4.0, 2.0, |x, _| x.sinh()),
    function("cosh(x)", 4.0, 2.0, |x, _| x.cosh()),
    function("tanh(x)", 5.0, 2.0, |x, _| x.tanh()),
    function("log(x)", 3.0, 2.0, |x, _| x.ln()),
    function("log2(x)", 3.0, 2.0, |x, _| x.log2()),
    function("log10(x)", 3.0, 2.0, |x, _| x.log10()),
    function("log1p(x)", 2.0, 2.0, |x, _| x.ln_1p()),
    function("asinh(x)", 4.0, 2.0, |x, _| c::asinh(x)),
    function("acosh(x)", 4.0, 2.0, |x, _| c::acosh(x)),
    function("atanh(x)", 5.0, 2.0, |x, _| c::atanh(x)),
];

pub const TRIGONOMETRIC: &[Function] = &[
    function("sin(x)", 4.0, 2.0, |x, _| x.sin()),
    function("cos(x)", 4.0, 2.0, |x, _| x.cos()),
    function("(sincos(x, &second), second)", 4.0, 2.0, |x, _| x.cos()),
    function("tan(x)", 5.0, 2.5, |x, _| x.tan()),
    function("sinpi(x)", 4.0, 2.0, |x, _| sinpi(x)),
    function("cospi(x)", 4.0, 2.0, |x, _| cospi(x)),
    function("tanpi(x)", 6.0, 2.0, |x, _| sinpi(x) / cospi(x)),
    function("asin(x)", 4.0, 2.0, |x, _| x.asin()),
    function("acos(x)", 4.0, 2.0, |x, _| x.acos()),
    function("atan(x)", 5.0, 2.0, |x, _| x.atan()),
    function("atan2(y, x)", 6.0, 2.0, |x, y| y.atan2(x)),
    function("asinpi(x)", 5.0, 2.0, |x, _| x.asin() / PI),
    function("acospi(x)", 5.0, 2.0, |x, _| x.acos() / PI),
    function("atanpi(x)", 5.0, 2.0, |x, _| x.atan() / PI),
    function("atan2pi(y, x)", 6.0, 2.0, |x, y| y.atan2(x) / PI),
];

pub const POWERS_AND_SPECIAL: &[Function] = &[
    function("pow(x, y)", 16.0, 4.0, f64::powf),
    function("powr(x, y)", 16.0, 4.0, powr),
    function("pown(x, n)", 16.0, 4.0, |x, y| x.powf(integer_of(y).into())),
    function("rootn(x, n)", 16.0, 4.0, rootn),
    function("sqrt(x)", 3.0, 1.5, |x, _| x.sqrt()),
    function("rsqrt(x)", 2.0, 1.0, |x, _| 1.0 / x.sqrt()),
    function("1 / sqrt(x)", 5.5, 2.5, |x, _| 1.0 / x.sqrt()),
    function("cbrt(x)", 2.0, 2.0, |x, _| x.cbrt()),
    function("hypot(x, y)", 4.0, 2.0, f64::hypot),
    function("erf(x)", 16.0, 4.0, |x, _| c::erf(x)),
    function("erfc(x)", 16.0, 4.0, |x, _| c::erfc(x)),
    function("tgamma(x)", 16.0, 4.0, |x, _| c::tgamma(x)),
    function("degrees(x)", 2.0, 2.0, |x, _| x.to_degrees()),
    function("radians(x)", 2.0, 2.0, |x, _| x.to_radians()),
];

const fn exact(call: &'static str, exact: fn(f64, f64) -> f64) -> Function {
    function(call, 0.0, 0.0, exact)
}

fn exponent(x: f64) -> f64 {
    if x == 0.0 || !x.is_finite() { 0.0 } else { c::logb(x) + 1.0 }
}

// Where zeros of both signs meet, a maximum may be either: adding zero hides which.
pub const EXACT: &[Function] = &[
    exact("fabs(x)", |x, _| x.abs()),
    exact("copysign(x, isnan(y) ? 1 : y)", |x, y| x.copysign(if y.is_nan() { 1.0 } else { y })),
    exact("ceil(x)", |x, _| x.ceil()),
    exact("floor(x)", |x, _| x.floor()),
    exact("rint(x)", |x, _| x.round_ties_even()),
    exact("round(x)", |x, _| x.round()),
    exact("trunc(x)", |x, _| x.trunc()),
    exact("fmax(x, y) + 0", |x, y| x.max(y) + 0.0),
    exact("fmin(x, y) + 0", |x, y| x.min(y) + 0.0),
    exact("maxmag(x, y) + 0", |x, y| {
        0.0 + if x.abs() > y.abs() {
            x
        } else if y.abs() > x.abs() {
            y
        } else {
            x.max(y)
        }
    }),
    exact("minmag(x, y) + 0", |x, y| {
        0.0 + if x.abs() < y.abs() {
            x
        } else if y.abs() < x.abs() {
            y
        } else {
            x.min(y)
        }
    }),
    exact("fdim(x, y)", |x, y| c::fdim(x, y)),
    exact("fmod(x, y)", |x, y| x % y),
    exact("remainder(x, y)", |x, y| c::remainder(x, y)),
    exact("ldexp(x, n)", |x, y| c::ldexp(x, integer_of(y))),
    exact("logb(x)", |x, _| c::logb(x)),
    exact("frexp(x, &exponent)", |x, _| c::ldexp(x, -exponent(x) as i32)),
    exact("(frexp(x, &exponent), exponent)", |x, _| exponent(x)),
    exact("modf(x, &second)", |x, _| if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x)),
    exact("sign(x)", |x, _| {
        if x.is_nan() {
            0.0
        } else if x == 0.0 {
            x
        } else {
            x.signum()
        }
    }),
    exact("step(x, y)", |x, y| if y < x { 0.0 } else { 1.0 }),
    exact("clamp(x, (T)-2, (T)3)", |x, _| if x.is_nan() { -2.0 } else { x.clamp(-2.0, 3.0) }),
];
