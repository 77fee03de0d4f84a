//! The integer functions, against 128-bit arithmetic.

use crate::prelude::*;

tests! {
    Kernel: of_8_bits, of_16_bits, of_32_bits, of_64_bits, vectors_act_on_each_element, bit_fields, dot_products;
}

#[derive(Clone, Copy)]
struct Integer {
    name: &'static str,
    bits: u32,
}

impl Integer {
    fn is_signed(self) -> bool {
        !self.name.starts_with('u')
    }

    fn unsigned(self, value: i128) -> i128 {
        value & ((1 << self.bits) - 1)
    }

    fn signed(self, value: i128) -> i128 {
        value << (128 - self.bits) >> (128 - self.bits)
    }

    fn wrap(self, value: i128) -> i128 {
        if self.is_signed() { self.signed(value) } else { self.unsigned(value) }
    }

    fn saturate(self, value: i128) -> i128 {
        let top = 1 << (self.bits - u32::from(self.is_signed()));
        value.clamp(if self.is_signed() { -top } else { 0 }, top - 1)
    }

    /// Every triple of the edge values, then random ones.
    fn operands(self) -> Vec<[i64; 3]> {
        let top = 1i64 << (self.bits - 1);
        let edges = [0, 1, 2, -1, -2, top, top.wrapping_sub(1), top.wrapping_add(1), 1 << (self.bits / 2)];
        let triples = edges.into_iter().flat_map(|x| edges.into_iter().flat_map(move |y| edges.map(|z| [x, y, z])));
        triples.chain(random(self.bits.into(), 500)).collect()
    }
}

/// A call on `x`, `y` and `z` of type `T`, and its value.
type Case = (&'static str, fn(Integer, i128, i128, i128) -> i128);

const CORE: &[Case] = &[
    ("abs(x)", |_, x, _, _| x.abs()),
    ("abs_diff(x, y)", |_, x, y, _| (x - y).abs()),
    ("add_sat(x, y)", |t, x, y, _| t.saturate(x + y)),
    ("sub_sat(x, y)", |t, x, y, _| t.saturate(x - y)),
    ("hadd(x, y)", |_, x, y, _| (x + y) >> 1),
    ("rhadd(x, y)", |_, x, y, _| (x + y + 1) >> 1),
    ("clamp(x, min(y, z), max(y, z))", |_, x, y, z| x.clamp(y.min(z), y.max(z))),
    ("clz(x)", |t, x, _, _| (t.unsigned(x).leading_zeros() + t.bits - 128).into()),
    ("ctz(x)", |t, x, _, _| x.trailing_zeros().min(t.bits).into()),
    ("popcount(x)", |t, x, _, _| t.unsigned(x).count_ones().into()),
    ("mul_hi(x, y)", |t, x, y, _| t.wrap(x.wrapping_mul(y) >> t.bits)),
    ("mad_hi(x, y, z)", |t, x, y, z| t.wrap((x.wrapping_mul(y) >> t.bits) + z)),
    ("mad_sat(x, y, z)", |t, x, y, z| t.saturate(x.saturating_mul(y).saturating_add(z))),
    ("rotate(x, y)", |t, x, y, _| {
        let count = y.rem_euclid(t.bits.into()) as u32;
        t.wrap(x << count | t.unsigned(x) >> (t.bits - count))
    }),
];

/// The offset and the count of a field, as the kernel derives them from `z`.
fn field(t: Integer, z: i128) -> (u32, i128) {
    let offset = u32::from(z as u8) % (t.bits + 1);
    (offset, (1 << (u32::from(z as u8) / 3 % (t.bits - offset + 1))) - 1)
}

const BIT_FIELDS: &[Case] = &[
    ("bit_reverse(x)", |t, x, _, _| t.wrap(x.reverse_bits() >> (128 - t.bits))),
    ("bitfield_insert(x, y, offset, count)", |t, x, y, z| {
        let (offset, ones) = field(t, z);
        t.wrap(x & !(ones << offset) | (y & ones) << offset)
    }),
    ("bitfield_extract_unsigned(x, offset, count)", |t, x, _, z| x >> field(t, z).0 & field(t, z).1),
    ("bitfield_extract_signed(x, offset, count)", |t, x, _, z| {
        let (offset, ones) = field(t, z);
        let bits = x >> offset & ones;
        if bits > ones / 2 { bits - ones - 1 } else { bits }
    }),
];

/// With a `width`, the operands fill vectors of it, and the last element of each result is checked.
fn check(cl: &Cl, name: &'static str, bits: u32, width: Option<u32>, cases: &[Case]) {
    let t = Integer { name, bits };
    let (ty, last) = width.map_or((name.into(), String::new()), |n| (format!("{name}{n}"), format!(".s{:x}", n - 1)));
    let calls: String = cases.iter().map(|(call, _)| format!("*out++ = {call}{last};\n")).collect();
    let kernel = cl.kernel(&format!(
        "kernel void calls(global long *out, global const long *in) {{
            in += 3 * get_global_id(0);
            out += {count} * get_global_id(0);
            {ty} x = 1, y = 2, z = 3;
            x{last} = in[0], y{last} = in[1], z{last} = in[2];
            uint offset = (uchar)in[2] % ({bits} + 1), count = (uchar)in[2] / 3 % ({bits} - offset + 1);
            {calls}
        }}",
        count = cases.len()
    ));
    let operands = t.operands();
    let out = cl.zeroed::<i64>(operands.len() * cases.len());
    cl.run(&kernel, operands.len(), &[&out, &cl.buffer(&operands)]);
    for (results, operands) in cl.read(&out).chunks(cases.len()).zip(operands) {
        let [x, y, z] = operands.map(|operand| t.wrap(operand.into()));
        for (&got, (call, reference)) in results.iter().zip(cases) {
            assert_eq!(got, reference(t, x, y, z) as i64, "{call} of {ty} x = {x}, y = {y}, z = {z}");
        }
    }
}

fn of_8_bits(cl: &Cl) {
    check(cl, "char", 8, None, &[CORE, &[("upsample(x, (uchar)y)", |_, x, y, _| x << 8 | y & 0xff)]].concat());
    check(cl, "uchar", 8, None, CORE);
}

fn of_16_bits(cl: &Cl) {
    check(cl, "short", 16, None, CORE);
    check(cl, "ushort", 16, None, &[CORE, &[("upsample(x, y)", |_, x, y, _| x << 16 | y)]].concat());
}

fn of_32_bits(cl: &Cl) {
    let further: &[Case] = &[
        ("upsample(x, (uint)y)", |t, x, y, _| x << 32 | t.unsigned(y)),
        ("mad24(x >> 8, y >> 8, z)", |t, x, y, z| t.wrap((x >> 8) * (y >> 8) + z)),
    ];
    check(cl, "int", 32, None, &[CORE, further].concat());
    check(cl, "uint", 32, None, &[CORE, further].concat());
}

fn of_64_bits(cl: &Cl) {
    check(cl, "long", 64, None, CORE);
    check(cl, "ulong", 64, None, CORE);
}

fn vectors_act_on_each_element(cl: &Cl) {
    check(cl, "short", 16, Some(3), &[CORE, &[("max(x, y.s2)", |_, x, y, _| x.max(y))]].concat());
    check(cl, "uint", 32, Some(16), CORE);
}

fn bit_fields(cl: &Cl) {
    cl.require("cl_khr_extended_bit_ops");
    check(cl, "char", 8, None, BIT_FIELDS);
    check(cl, "ushort", 16, Some(2), BIT_FIELDS);
    check(cl, "uint", 32, None, BIT_FIELDS);
    check(cl, "long", 64, None, BIT_FIELDS);
}

fn dot_products(cl: &Cl) {
    cl.require("cl_khr_integer_dot_product");
    fn dot(x: i128, x_signed: bool, y: i128, y_signed: bool) -> i128 {
        let byte = |word: i128, signed| if signed { i128::from(word as i8) } else { i128::from(word as u8) };
        (0..4).map(|i| byte(x >> (8 * i), x_signed) * byte(y >> (8 * i), y_signed)).sum()
    }
    let signed: &[Case] = &[
        ("dot(as_char4(x), as_char4(y))", |_, x, y, _| dot(x, true, y, true)),
        ("dot_4x8packed_us_int(x, y)", |_, x, y, _| dot(x, false, y, true)),
        ("dot_acc_sat_4x8packed_su_int(x, y, z)", |t, x, y, z| t.saturate(dot(x, true, y, false) + z)),
    ];
    let unsigned: Case =
        ("dot_acc_sat(as_uchar4(x), as_uchar4(y), z)", |t, x, y, z| t.saturate(dot(x, false, y, false) + z));
    check(cl, "int", 32, None, signed);
    check(cl, "uint", 32, None, &[unsigned]);
}
