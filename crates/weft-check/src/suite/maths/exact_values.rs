//! Results that the error bounds would let be a little off, but that programs expect to be exact.

use std::f64::consts::{FRAC_PI_2, PI};

use super::real::{Real, evaluate, ulp};
use crate::prelude::*;

tests! {
    Kernel: round_numbers, sine_stays_within_one;
}

fn round_numbers(cl: &Cl) {
    fn check<T: Real>(cl: &Cl) {
        let counting = |count: i32, case: fn(f64) -> (f64, f64)| (0..count).map(|k| case(k.into())).collect();
        let cases: [(&str, Vec<(f64, f64)>); 11] = [
            ("cos(x)", vec![(0.0, 1.0), (PI, -1.0), (2.0 * PI, 1.0)]),
            ("sin(x)", vec![(FRAC_PI_2, 1.0), (-FRAC_PI_2, -1.0)]),
            ("exp2(x)", counting(100, |k| (k - 50.0, (k - 50.0).exp2()))),
            ("exp10(x)", counting(10, |k| (k, 10f64.powf(k)))),
            ("log2(x)", counting(100, |k| ((k - 50.0).exp2(), k - 50.0))),
            ("log10(x)", counting(23, |k| (10f64.powf(k), k))),
            ("pow(x, (T)3)", counting(200, |k| (k - 100.0, (k - 100.0).powi(3)))),
            ("pow((T)2, x)", counting(100, |k| (k - 50.0, (k - 50.0).exp2()))),
            ("sqrt(x)", counting(200, |k| (k * k, k))),
            ("cbrt(x)", counting(200, |k| (k * k * k, k))),
            ("tgamma(x)", counting(14, |k| (k + 1.0, (1..=k as u32).map(f64::from).product()))),
        ];
        let xs: Vec<_> = cases.iter().flat_map(|(_, points)| points).map(|&(x, _)| T::nearest(x)).collect();
        let results = evaluate(cl, &cases.each_ref().map(|(call, _)| *call), &xs, &xs);
        let mut column = 0;
        for ((call, points), results) in cases.iter().zip(results) {
            for &(x, wanted) in points {
                assert_eq!(results[column].value(), wanted, "{call} for the {} {x}", T::NAME);
                column += 1;
            }
        }
    }
    cl.require_weft();
    check::<f32>(cl);
    check::<f64>(cl);
}

fn sine_stays_within_one(cl: &Cl) {
    cl.require_weft();
    let xs: Vec<_> = (-8000..8000).map(|step| (FRAC_PI_2 + f64::from(step) * ulp::<f32>(1.0)) as f32).collect();
    let sines = evaluate(cl, &["sin(x)"], &xs, &xs).remove(0);
    assert_eq!(sines.into_iter().fold(0.0, f32::max), 1.0);
}
