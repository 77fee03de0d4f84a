//! Each function stays within the specification's bound, at the edges and over the whole range.

use super::real::{Real, evaluate, pairs, same, sample, two_to, ulp_error};
use super::reference::{EXACT, EXPONENTIAL, Function, POWERS_AND_SPECIAL, TRIGONOMETRIC};
use crate::prelude::*;

tests! {
    Kernel: half_functions, float_functions, double_functions, powers_up_to_overflow, fma_rounds_once,
        neighbours_do_not_change_results;
    Host: reduced_precision_functions;
}

const SAMPLES: usize = 3000;

fn check<T: Real>(cl: &Cl, functions: &[Function], (xs, ys): &(Vec<T>, Vec<T>)) {
    let calls: Vec<_> = functions.iter().map(|function| function.call).collect();
    let mut faults = String::new();
    for (function, results) in functions.iter().zip(evaluate(cl, &calls, xs, ys)) {
        let bound = match T::NAME {
            "half" => function.half_ulps,
            // The reference is itself only a double.
            "double" if function.ulps > 0.0 => function.ulps + 2.0,
            _ => function.ulps,
        };
        for ((x, y), got) in xs.iter().zip(ys).zip(results) {
            let exact = (function.exact)(x.value(), y.value());
            if !same(got.value(), T::nearest(exact).value()) && ulp_error(got, exact) > bound {
                faults += &format!("\n  {} at x = {x:?}, y = {y:?} is {got:?}, not {exact:e}", function.call);
                break;
            }
        }
    }
    assert!(faults.is_empty(), "wrong for {}:{faults}", T::NAME);
}

fn check_all<T: Real>(cl: &Cl) {
    let arguments = pairs::<T>(SAMPLES);
    for functions in [EXPONENTIAL, TRIGONOMETRIC, POWERS_AND_SPECIAL, EXACT] {
        check(cl, functions, &arguments);
    }
}

fn half_functions(cl: &Cl) {
    check_all::<f16>(cl);
}

fn float_functions(cl: &Cl) {
    check_all::<f32>(cl);
}

fn double_functions(cl: &Cl) {
    check_all::<f64>(cl);
}

/// A base near 1 with a large exponent magnifies the logarithm's error most.
fn powers_up_to_overflow(cl: &Cl) {
    fn powers<T: Real>(cl: &Cl) {
        let mut rng = Rng::with_seed(3);
        let mut pair = |_| {
            let x = T::nearest(1.0 + (rng.f64() - 0.41) * 0.72 * two_to(-rng.i32(-20..20).max(0)));
            let doublings = (rng.f64() * 2.0 - 1.0) * f64::from(T::DIGITS - T::MIN_EXPONENT);
            (x, T::nearest(doublings / x.value().log2()))
        };
        check(cl, &POWERS_AND_SPECIAL[..3], &(0..SAMPLES).map(&mut pair).unzip());
    }
    powers::<f32>(cl);
    powers::<f64>(cl);
}

fn fma_rounds_once(cl: &Cl) {
    fn sums<T: Real>(cl: &Cl, fma: fn(T, T, T) -> T) {
        let (xs, ys) = pairs::<T>(SAMPLES);
        let results = evaluate(cl, &["fma(x, y, -(x * y))", "fma(x, x, y)"], &xs, &ys);
        for (i, (&x, &y)) in xs.iter().zip(&ys).enumerate() {
            let product = fma(x, y, T::nearest(-0.0));
            let wanted = [fma(x, y, T::nearest(-product.value())), fma(x, x, y)];
            for (got, wanted) in [results[0][i], results[1][i]].into_iter().zip(wanted) {
                assert!(same(got.value(), wanted.value()), "x = {x:?}, y = {y:?}: {got:?}, not {wanted:?}");
            }
        }
    }
    sums(cl, f32::mul_add);
    sums(cl, f64::mul_add);
    sums::<f16>(cl, |a, b, c| f16::nearest(a.value().mul_add(b.value(), c.value())));
}

/// An unusual argument sends the work-items beside it down the same rare path.
fn neighbours_do_not_change_results(cl: &Cl) {
    cl.require_weft();
    let calls = ["sin(x)", "tan(x)", "exp(x)", "log(x)", "pow(x, y)", "rsqrt(x)", "hypot(x, y)", "fmod(x, y)"];
    let mut rng = Rng::with_seed(4);
    let usual: Vec<_> = (0..1024).map(|_| rng.f32() * 20.0 + 0.1).collect();
    let unusual = sample::<f32>(5, usual.len());
    let mixed = (0..usual.len()).map(|i| if i % 2 == 0 { usual[i] } else { unusual[i] });
    let xs: Vec<_> = usual.iter().copied().chain(mixed).collect();
    for (call, results) in calls.iter().zip(evaluate(cl, &calls, &xs, &vec![1.3; xs.len()])) {
        let (alone, beside) = results.split_at(usual.len());
        assert!(alone.iter().zip(beside).step_by(2).all(|(a, b)| a == b), "{call}");
    }
}

/// `half_*` may be off by 8192 ulps. `native_*` has no bound, but programs expect at least as much.
fn reduced_precision_functions(cl: &Cl) {
    type Exact = fn(f64, f64) -> f64;
    let functions: [(&str, Exact); 14] = [
        ("sin(x)", |x, _| x.sin()),
        ("cos(x)", |x, _| x.cos()),
        ("tan(x)", |x, _| x.tan()),
        ("exp(y)", |_, y| y.exp()),
        ("exp2(y)", |_, y| y.exp2()),
        ("exp10(y)", |_, y| 10f64.powf(y)),
        ("log(y)", |_, y| y.ln()),
        ("log2(y)", |_, y| y.log2()),
        ("log10(y)", |_, y| y.log10()),
        ("sqrt(y)", |_, y| y.sqrt()),
        ("rsqrt(y)", |_, y| 1.0 / y.sqrt()),
        ("recip(y)", |_, y| 1.0 / y),
        ("divide(x, y)", |x, y| x / y),
        ("powr(x, y)", f64::powf),
    ];
    let mut rng = Rng::with_seed(6);
    let (xs, ys): (Vec<_>, Vec<_>) = (0..500).map(|_| (rng.f32() * 1.3 + 0.1, rng.f32() * 20.0 + 2.0)).unzip();
    for prefix in ["half", "native"] {
        let calls = functions.map(|(call, _)| format!("{prefix}_{call}"));
        let results = evaluate(cl, &calls.each_ref().map(String::as_str), &xs, &ys);
        for ((call, (_, exact)), results) in calls.iter().zip(functions).zip(results) {
            for ((&x, &y), got) in xs.iter().zip(&ys).zip(results) {
                assert!(ulp_error(got, exact(x.into(), y.into())) <= 8192.0, "{call} at {x}, {y} is {got}");
            }
        }
    }
}
