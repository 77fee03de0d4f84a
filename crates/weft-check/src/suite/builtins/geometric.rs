//! The geometric functions.

use crate::prelude::*;

tests! {
    Kernel: products, lengths_of_floats, lengths_of_doubles, normalises_zero_infinity_and_nan;
}

fn products(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void multiply(global float8 *out, global const char8 *in) {
            float8 v = convert_float8(in[get_global_id(0)]);
            out[get_global_id(0)] = (float8)(cross(v.lo, v.hi), dot(v.s0, v.s4), dot(v.s01, v.s45),
                                             dot(v.s012, v.s456), dot(v.lo, v.hi));
        }",
    );
    let input = random::<[i8; 8]>(1, 99);
    let out = cl.zeroed::<[f32; 8]>(input.len());
    cl.run(&kernel, input.len(), &[&out, &cl.buffer(&input)]);
    assert_each(&cl.read(&out), |i| {
        let v = input[i].map(f32::from);
        let cross = |j: usize, k: usize| v[j] * v[4 + k] - v[k] * v[4 + j];
        let dot = |n| (0..n).map(|j| v[j] * v[4 + j]).sum();
        [cross(1, 2), cross(2, 0), cross(0, 1), 0.0, dot(1), dot(2), dot(3), dot(4)]
    });
}

/// (3, -4, 12) has length 13 at every scale, also where its squares overflow or vanish.
fn lengths<T: Plain + Into<f64>>(cl: &Cl, ty: &str, scales: &[T], epsilon: f64) {
    let kernel = cl.kernel(&format!(
        "kernel void measure(global {ty}4 *out, global const {ty} *scales) {{
            {ty}3 p = ({ty}3)(3, -4, 12) * scales[get_global_id(0)];
            out[get_global_id(0)] = ({ty}4)(length(p), distance(p.xy, -p.xy), normalize(p).yz);
        }}"
    ));
    let out = cl.zeroed::<[T; 4]>(scales.len());
    cl.run(&kernel, scales.len(), &[&out, &cl.buffer(scales)]);
    for (got, &scale) in cl.read(&out).into_iter().zip(scales) {
        let (got, scale): ([f64; 4], f64) = (got.map(Into::into), scale.into());
        let expected = [13.0 * scale, 10.0 * scale, -4.0 / 13.0, 12.0 / 13.0];
        let close = got.iter().zip(expected).all(|(got, expected)| (got / expected - 1.0).abs() <= 4.0 * epsilon);
        assert!(close, "{got:?} is not {expected:?}");
    }
}

fn lengths_of_floats(cl: &Cl) {
    let scales: Vec<_> = (-126..124).map(|exponent| f64::from(exponent).exp2() as f32).collect();
    lengths(cl, "float", &scales, f32::EPSILON.into());
}

fn lengths_of_doubles(cl: &Cl) {
    cl.require("cl_khr_fp64");
    lengths(cl, "double", &(-1022..1020).map(|exponent| f64::from(exponent).exp2()).collect::<Vec<_>>(), f64::EPSILON);
}

fn normalises_zero_infinity_and_nan(cl: &Cl) {
    let kernel =
        cl.kernel("kernel void unit(global float2 *v) { v[get_global_id(0)] = normalize(v[get_global_id(0)]); }");
    let vectors = cl.buffer(&[[0.0, 0.0], [f32::NEG_INFINITY, 5.0], [0.0, 2.0], [f32::INFINITY, f32::NAN]]);
    cl.run(&kernel, 4, &[&vectors]);
    let got = cl.read(&vectors);
    assert_eq!(got[..3], [[0.0, 0.0], [-1.0, 0.0], [0.0, 1.0]]);
    assert!(got[3].iter().all(|x| x.is_nan()), "{got:?}");
}
