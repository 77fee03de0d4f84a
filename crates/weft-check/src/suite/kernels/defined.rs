//! What OpenCL leaves to the implementation has one result, whether its operands are constants or not.

use super::in_every_variant;
use crate::prelude::*;

tests! {
    Kernel: wide_integers_divide, wide_integers_convert, clangs_own_built_ins_run;
    Process: casts_saturate, division_never_traps, vector_indices_wrap, hashes_wrap, zeros_and_nans_keep_their_signs,
        unset_variables_are_zero, the_largest_magnitude_stays_positive, shorts_wrap, halves_overflow,
        loaded_pointers_may_reach_buffers;
}

/// Evaluates expressions of the `int` arguments `a` and `b`, which a specialised kernel knows, and of `x`, which is the
/// `float` with the bits of `a`. Each is computed again from memory, and both must give the expected value.
#[track_caller]
fn assert_expressions(cl: &Cl, [a, b]: [i32; 2], cases: &[(&str, i64)]) {
    let stores: String = cases.iter().map(|(expression, _)| format!("*out++ = {expression};\n")).collect();
    let kernel = cl.kernel(&format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        void evaluate(global long *out, int a, int b) {{ float x = as_float(a); int4 v = (int4)(10, 11, 12, 13); {stores} }}
        kernel void test(global long *out, global int *in, int a, int b) {{
            out += 2 * {0} * get_global_id(0);
            evaluate(out, a, b);
            evaluate(out + {0}, in[0], in[1]);
        }}",
        cases.len()
    ));
    const ITEMS: usize = 32;
    let out = cl.buffer(&vec![-777i64; 2 * ITEMS * cases.len()]);
    cl.run(&kernel, ITEMS, &[&out, &cl.buffer(&[a, b]), &a, &b]);
    for (got, (expression, expected)) in cl.read(&out).into_iter().zip(cases.iter().cycle()) {
        assert_eq!(got, *expected, "{expression} with a = {a:#x} and b = {b}");
    }
}

fn the_largest_magnitude_stays_positive() {
    in_every_variant(|cl| {
        let cases = [
            ("(float)abs(a)", 1 << 31),
            ("convert_float2(abs((int2)(b, a))).y", 1 << 31),
            ("(float)(a < 0 ? -(uint)a : a)", 1 << 31),
            ("(uint)b / abs(a)", 1),
            ("(float)abs(b)", 5),
        ];
        assert_expressions(cl, [i32::MIN, -5], &cases);
    });
}

fn casts_saturate() {
    in_every_variant(|cl| {
        for x in [f32::INFINITY, f32::NEG_INFINITY, f32::NAN, -1.5, 3e9, 300.0, -1e30] {
            let cases = [
                ("clamp((int)x, 4, 200)", (x as i32).clamp(4, 200).into()),
                ("(uchar)x", (x as u8).into()),
                ("(short)x", (x as i16).into()),
                ("(uint)x", (x as u32).into()),
                ("(long)x", x as i64),
                ("(ulong)(double)x", x as u64 as i64),
                ("convert_int4((float4)(x)).z", (x as i32).into()),
                ("convert_ushort_rtn(x)", (x.floor() as u16).into()),
                ("(int)INFINITY", i32::MAX.into()),
            ];
            assert_expressions(cl, [x.to_bits() as i32, 0], &cases);
        }
    });
}

fn halves_overflow() {
    in_every_variant(|cl| {
        let bits = |value: f32| i64::from(value.to_bits() as i32);
        let cases = [
            ("as_int((float)(half)((uint)a << 28))", bits(f32::INFINITY)),
            ("as_int((float)convert_half((long)a << 60))", bits(f32::INFINITY)),
            ("as_int((float)(half)(float)(-a << 28))", bits(f32::NEG_INFINITY)),
            ("as_int(convert_float4(convert_half4(v * a << 26)).x)", bits(f32::INFINITY)),
            ("isnan((float)(half)(as_float(b) * INFINITY * 0))", 1),
            ("as_int((float)(half)b)", bits(65_504.0)),
            ("as_int((float)(half)(float)-b)", bits(-65_504.0)),
            ("as_int((float)(half)(b + 1))", bits(f32::INFINITY)),
        ];
        assert_expressions(cl, [3, 65_519], &cases);
    });
}

fn division_never_traps() {
    in_every_variant(|cl| {
        assert_expressions(
            cl,
            [7, 0],
            &[("a / b", 7), ("a % b", 0), ("(ulong)a / b", 7), ("clz(b)", 32), ("ctz(b)", 32)],
        );
        let lowest = i64::from(i32::MIN);
        assert_expressions(
            cl,
            [i32::MIN, -1],
            &[("a / b", lowest), ("a % b", 0), ("abs(a)", -lowest), ("1 << b", lowest)],
        );
    });
}

fn vector_indices_wrap() {
    in_every_variant(|cl| {
        assert_expressions(cl, [6, -1], &[("v[a]", 12), ("v[b]", 13), ("v.xyz[b]", 12), ("(v[a] = 5, v.z)", 5)]);
    });
}

/// NVIDIA's assembler has faults with a negation of 16 bits, and with two additions at once.
fn shorts_wrap() {
    in_every_variant(|cl| {
        let kernel = cl.kernel(
            "kernel void test(global int *out, global ushort4 *vectors, global const int *in, int n) {
                short x = in[0];
                out[0] = (short)((uint)x * 0xffffffffu) * 5;
                out[1] = (short)abs(x) * 5;
                int8 v = vload8(0, in);
                if (in[2]) *vectors = (ushort4)(n + 92) + shuffle(convert_ushort4(v.s1472), (ushort4)(get_global_size(0) - 1));
            }",
        );
        let (out, vectors) = (cl.zeroed::<i32>(2), cl.zeroed::<u16>(4));
        cl.run(&kernel, 1, &[&out, &vectors, &cl.buffer(&[0x8000, 1000, 1, 0, 0, 0, 0, 0]), &35]);
        assert_eq!((cl.read(&out), cl.read(&vectors)), (vec![-5 << 15; 2], vec![1127; 4]));
    });
}

fn hashes_wrap() {
    in_every_variant(|cl| {
        let hash = 100_003i32.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        assert!(hash < 0);
        let mixed = "(a & 0xffffff) * 1103515245 + 12345";
        let (sign, rest) = (format!("{mixed} < 0"), format!("({mixed}) % 1000"));
        assert_expressions(cl, [100_003, i32::MAX], &[(&sign, 1), (&rest, (hash % 1000).into()), ("b + 1 > b", 0)]);
    });
}

fn zeros_and_nans_keep_their_signs() {
    in_every_variant(|cl| {
        let bits = |negative: bool| if negative { i64::from(i32::MIN) } else { 0 };
        for first_is_negative in [false, true] {
            // The CPU gives the first of two zeros, and the GPU orders them.
            let [least, most] = if cl.device.is_gpu() { [true, false] } else { [first_is_negative; 2] }.map(bits);
            let cases = [("as_int(fmin(x, as_float(b)))", least), ("as_int(fmax(x, as_float(b)))", most)];
            assert_expressions(cl, [first_is_negative, !first_is_negative].map(|sign| bits(sign) as i32), &cases);
        }
        let kernel = cl.kernel("kernel void test(global float *v, float x) { v[1] = sqrt(x); v[2] = sqrt(v[0]); }");
        let values = cl.buffer(&[(-1f32).to_bits(), 0, 1]);
        cl.run(&kernel, 1, &[&values, &-1f32]);
        assert_eq!(cl.read(&values)[1], cl.read(&values)[2]);
    });
}

fn unset_variables_are_zero() {
    in_every_variant(|cl| {
        let kernel = cl.kernel(
            "kernel void test(global int *out, int set) {
                int found;
                if (set) found = 5;
                out[get_global_id(0)] = found ? 1 : 2;
            }",
        );
        let out = cl.zeroed::<i32>(32);
        cl.run(&kernel, 32, &[&out, &0]);
        assert_each(&cl.read(&out), |_| 2);
    });
}

fn loaded_pointers_may_reach_buffers() {
    in_every_variant(|cl| {
        let program = cl.build(
            "kernel void keep(global int *data, global ulong *address) { *address = (ulong)data; }
            #define COUNT(other) \\
                size_t i = get_global_id(0); \\
                int sum = 0; \\
                for (int round = 0; round < 10; round++) (other)[i] += 1, sum += data[i]; \\
                out[i] = sum;
            kernel void by_integer(global int *data, global ulong *address, global int *out) { COUNT((global int *)*address) }
            typedef struct { global int *pointer; } Link;
            kernel void by_pointer(global int *data, global Link *link, global int *out) { Link copy = *link; COUNT(copy.pointer) }",
            cl.newest_standard(),
        );
        for name in ["by_integer", "by_pointer"] {
            let (data, address, out) = (cl.zeroed::<i32>(256), cl.zeroed::<u64>(1), cl.zeroed::<i32>(256));
            cl.run(&program.kernel("keep"), 1, &[&data, &address]);
            cl.run(&program.kernel(name), 256, &[&data, &address, &out]);
            assert_each(&cl.read(&out), |_| 55);
        }
    });
}

/// Numbers of every length and both signs, and the ends of the range.
fn wide_numbers(seed: u64) -> Vec<i128> {
    let mut rng = Rng::with_seed(seed);
    let drawn = (0..252).map(|_| rng.i128(..) >> rng.u32(..128));
    let mut numbers: Vec<_> = drawn.chain([0, -1, i128::MIN, i128::MAX]).collect();
    numbers.rotate_left(seed as usize);
    numbers
}

fn words(numbers: &[i128]) -> Vec<u64> {
    numbers.iter().flat_map(|&number| [number as u64, (number >> 64) as u64]).collect()
}

fn wide_integers_divide(cl: &Cl) {
    cl.require_weft();
    let kernel = cl.kernel(
        "kernel void test(global long long *out, global const long long *x, global const long long *y) {
            size_t i = get_global_id(0);
            unsigned long long a = x[i], b = y[i];
            out[4 * i] = x[i] / y[i], out[4 * i + 1] = x[i] % y[i], out[4 * i + 2] = a / b, out[4 * i + 3] = a % b;
        }",
    );
    let (x, y, out) = (wide_numbers(1), wide_numbers(2), cl.zeroed::<u64>(8 * 256));
    cl.run(&kernel, 256, &[&out, &cl.buffer(&words(&x)), &cl.buffer(&words(&y))]);
    let results = |(x, y): (i128, i128)| {
        let y = if y == 0 { 1 } else { y };
        [x.wrapping_div(y), x.wrapping_rem(y), (x as u128 / y as u128) as i128, (x as u128 % y as u128) as i128]
    };
    assert_same(&cl.read(&out), &words(&x.into_iter().zip(y).flat_map(results).collect::<Vec<_>>()));
}

fn wide_integers_convert(cl: &Cl) {
    cl.require_weft();
    let kernel = cl.kernel(
        "kernel void test(global long long *out, global const long long *numbers) {
            long long n = numbers[get_global_id(0)];
            out += 4 * get_global_id(0);
            out[0] = as_int((float)n), out[1] = as_long((double)(unsigned long long)n);
            out[2] = (double)n * 3, out[3] = (unsigned long long)((float)n * 5);
        }",
    );
    let (numbers, out) = (wide_numbers(3), cl.zeroed::<u64>(8 * 256));
    cl.run(&kernel, 256, &[&out, &cl.buffer(&words(&numbers))]);
    let results = |n: i128| {
        let bits = [((n as f32).to_bits() as i32).into(), ((n as u128 as f64).to_bits() as i64).into()];
        [bits[0], bits[1], (n as f64 * 3.0) as i128, (n as f32 * 5.0) as u128 as i128]
    };
    assert_same(&cl.read(&out), &words(&numbers.into_iter().flat_map(results).collect::<Vec<_>>()));
}

fn clangs_own_built_ins_run(cl: &Cl) {
    cl.require_weft();
    let cases = [
        ("rint(__builtin_cbrtf(x))", 2),
        ("__builtin_erff(x)", 1),
        ("rint(__builtin_hypot(x, 6))", 10),
        ("__builtin_lroundf(x + 0.5f)", 9),
        ("__builtin_llrint(x + 0.5)", 8),
        ("__builtin_frexpf(x, (private int *)&v) * 2 + v.x", 5),
        ("__builtin_memcmp((private int[]){1, a}, (private int[]){1, a + 1}, b) < 0", 1),
        ("__real__((float _Complex)x * (float _Complex)x / (float _Complex)b)", 8),
        ("x * 1.5L", 12),
    ];
    assert_expressions(cl, [8f32.to_bits() as i32, 8], &cases);
}
