//! Comparisons, selections and shuffles.

use crate::prelude::*;

tests! {
    Kernel: compares_floats, compares_doubles, compares_halves, selects, shuffles;
}

/// A call, and its truth for `x`, `y` and the least normal number.
type Relation = (&'static str, fn(f64, f64, f64) -> bool);

const RELATIONS: &[Relation] = &[
    ("isequal(x, y)", |x, y, _| x == y),
    ("isnotequal(x, y)", |x, y, _| x != y),
    ("isgreater(x, y)", |x, y, _| x > y),
    ("isgreaterequal(x, y)", |x, y, _| x >= y),
    ("isless(x, y)", |x, y, _| x < y),
    ("islessequal(x, y)", |x, y, _| x <= y),
    ("islessgreater(x, y)", |x, y, _| x.partial_cmp(&y).is_some_and(|order| order.is_ne())),
    ("isordered(x, y)", |x, y, _| x.partial_cmp(&y).is_some()),
    ("isunordered(x, y)", |x, y, _| x.partial_cmp(&y).is_none()),
    ("isfinite(x)", |x, _, _| x.is_finite()),
    ("isinf(x)", |x, _, _| x.is_infinite()),
    ("isnan(x)", |x, _, _| x.is_nan()),
    ("isnormal(x)", |x, _, least| x.is_finite() && x.abs() >= least),
    ("signbit(x)", |x, _, _| x.is_sign_negative()),
];

/// True is 1 from a scalar and -1 from a vector.
fn compares<T: Plain>(cl: &Cl, ty: &str, least: f64, narrow: fn(f64) -> T) {
    let values = [0.0, least / 2.0, least, 1.5, f64::INFINITY, f64::NAN].map(|x| [x, -x]).concat();
    let calls = |suffix| RELATIONS.iter().map(|(call, _)| format!("*out++ = {call}{suffix};\n")).collect::<String>();
    let pragma = if ty == "half" { "#pragma OPENCL EXTENSION cl_khr_fp16 : enable" } else { "" };
    let kernel = cl.kernel(&format!(
        "{pragma}
        kernel void compare(global int *out, global const {ty} *in) {{
            out += get_global_linear_id() * {};
            {ty} a = in[get_global_id(0)], b = in[get_global_id(1)];
            {{ {ty} x = a, y = b; {} }}
            {{ {ty}3 x = ({ty}3)(1, 1, a), y = ({ty}3)(2, 2, b); {} }}
        }}",
        2 * RELATIONS.len(),
        calls(""),
        calls(".z"),
    ));
    let n = values.len();
    let out = cl.zeroed::<i32>(n * n * 2 * RELATIONS.len());
    cl.run(&kernel, [n, n], &[&out, &cl.buffer(&values.iter().map(|&x| narrow(x)).collect::<Vec<_>>())]);
    for (item, results) in cl.read(&out).chunks(2 * RELATIONS.len()).enumerate() {
        let (x, y) = (values[item % n], values[item / n]);
        for (index, (call, holds)) in RELATIONS.iter().enumerate() {
            let truth = i32::from(holds(x, y, least));
            assert_eq!([results[index], results[RELATIONS.len() + index]], [truth, -truth], "{call} of {x}, {y}");
        }
    }
}

fn compares_floats(cl: &Cl) {
    compares(cl, "float", f32::MIN_POSITIVE.into(), |x| x as f32);
}

fn compares_doubles(cl: &Cl) {
    cl.require("cl_khr_fp64");
    compares(cl, "double", f64::MIN_POSITIVE, |x| x);
}

fn compares_halves(cl: &Cl) {
    cl.require("cl_khr_fp16");
    compares(cl, "half", f16::MIN_POSITIVE.into(), f16::from_f64);
}

fn selects(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void choose(global int8 *out, global const int4 *in) {
            int4 v = in[get_global_id(0)];
            out[get_global_id(0)] = (int8)(
                select(v.x, v.y, v.z & 1), select(v.xy, v.yx, as_uint2(v.zw)),
                as_int(bitselect(as_float(v.x), as_float(v.y), as_float(v.z))),
                any(v.xyz), all(v.xyz), any(as_char16(v) & (char16)0xc0 & as_char16(v.yzwx)), all(v.w));
        }",
    );
    let input = random::<[i32; 4]>(1, 333);
    let out = cl.zeroed::<[i32; 8]>(input.len());
    cl.run(&kernel, input.len(), &[&out, &cl.buffer(&input)]);
    assert_each(&cl.read(&out), |i| {
        let [x, y, z, w] = input[i];
        let bytes = (x & y | y & z | z & w | w & x).to_le_bytes();
        [
            if z & 1 != 0 { y } else { x },
            if z < 0 { y } else { x },
            if w < 0 { x } else { y },
            x & !z | y & z,
            (x | y | z < 0).into(),
            (x & y & z < 0).into(),
            bytes.iter().any(|&byte| byte >= 0x80).into(),
            (w < 0).into(),
        ]
    });
}

fn shuffles(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void permute(global ushort8 *out, global const ushort16 *in) {
            ushort16 v = in[get_global_id(0)];
            out[get_global_id(0)] = (ushort8)(shuffle(v.lo, v.s89), shuffle2(v.s0123, v.s4567, v.scdef),
                                              shuffle(v, (ushort2)(15, 19)));
        }",
    );
    let input = random::<[u16; 16]>(2, 77);
    let out = cl.zeroed::<[u16; 8]>(input.len());
    cl.run(&kernel, input.len(), &[&out, &cl.buffer(&input)]);
    assert_each(&cl.read(&out), |i| {
        let v = input[i];
        let by = |mask: usize| v[usize::from(v[mask] % 8)];
        [by(8), by(9), by(12), by(13), by(14), by(15), v[15], v[3]]
    });
}
