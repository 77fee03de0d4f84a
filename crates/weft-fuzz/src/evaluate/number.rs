//! Arithmetic on scalars, with Weft's values for what OpenCL leaves to the implementation.

use half::f16;

use crate::types::{Class, Type};

/// An integer, extended by its sign if it has one, or the encoding of a floating-point number.
pub type Bits = u128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    Negate,
    Complement,
    Absolute,
    Popcount,
    LeadingZeros,
    TrailingZeros,
    Floor,
    Rint,
    Trunc,
    Sqrt,
    /// Takes the low bits of any value for a value of the type.
    Reinterpret,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Min,
    Max,
    /// As `Min` and `Max`, with -0 below +0.
    OrderedMin,
    OrderedMax,
    AddSaturated,
    SubtractSaturated,
    HalfAdd,
    RoundedHalfAdd,
    MultiplyHigh,
    Rotate,
    /// Comparisons give 0 or 1.
    Less,
    LessOrEqual,
    Equal,
    Unequal,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ternary {
    Fma,
    /// The second operand if the first is not zero, else the third.
    Choose,
}

#[inline]
pub fn wrap(ty: Type, value: Bits) -> Bits {
    let unused = Bits::BITS - ty.bits;
    if ty.class == Class::Signed { ((value << unused) as i128 >> unused) as Bits } else { value << unused >> unused }
}

/// The least and the greatest value of an integer type.
pub fn extremes(ty: Type) -> (Bits, Bits) {
    let ones = wrap(ty.unsigned(), Bits::MAX);
    if ty.class == Class::Signed { (!(ones >> 1), ones >> 1) } else { (0, ones) }
}

fn decode(ty: Type, value: Bits) -> f64 {
    match ty.bits {
        16 => f16::from_bits(value as u16).to_f64(),
        32 => f32::from_bits(value as u32).into(),
        _ => f64::from_bits(value as u64),
    }
}

/// Rounds to the nearest value of a floating-point type.
pub fn encode(ty: Type, value: f64) -> Bits {
    match ty.bits {
        16 => f16::from_f64(round_to_half(value)).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits().into(),
    }
}

/// The library's conversion rounds twice on some processors, so it gets only values that it need not round.
fn round_to_half(value: f64) -> f64 {
    let exponent = (value.to_bits() >> 52 & 0x7ff) as i32 - 1023;
    let unit = 2f64.powi(exponent.clamp(f16::MIN_EXP - 1, f16::MAX_EXP) + 1 - f16::MANTISSA_DIGITS as i32);
    (value / unit).round_ties_even() * unit
}

/// Floating-point values saturate, and NaN gives 0.
#[inline]
pub fn convert(from: Type, to: Type, value: Bits) -> Bits {
    let (least, greatest) = if from.is_float() { extremes(to) } else { (0, 0) };
    match (from.class, to.class) {
        (Class::Float, Class::Float) => encode(to, decode(from, value)),
        (Class::Float, Class::Signed) => (decode(from, value) as i128).clamp(least as i128, greatest as i128) as Bits,
        (Class::Float, Class::Unsigned) => (decode(from, value) as Bits).min(greatest),
        // Going through `f64` would round twice.
        (Class::Signed, Class::Float) if to.bits == 32 => (value as i128 as f32).to_bits().into(),
        (Class::Unsigned, Class::Float) if to.bits == 32 => (value as f32).to_bits().into(),
        (Class::Signed, Class::Float) => encode(to, value as i128 as f64),
        (Class::Unsigned, Class::Float) => encode(to, value as f64),
        _ => wrap(to, value),
    }
}

pub fn unary(operation: Unary, ty: Type, value: Bits) -> Bits {
    let (bits, sign) = (wrap(ty.unsigned(), value), 1 << (ty.bits - 1));
    let real = |function: fn(f64) -> f64| encode(ty, function(decode(ty, value)));
    match operation {
        Unary::Negate if ty.is_float() => value ^ sign,
        Unary::Absolute if ty.is_float() => value & !sign,
        Unary::Negate => wrap(ty, value.wrapping_neg()),
        Unary::Absolute if ty.class == Class::Signed => (value as i128).unsigned_abs(),
        Unary::Absolute => value,
        Unary::Complement => wrap(ty, !value),
        Unary::Popcount => bits.count_ones().into(),
        Unary::LeadingZeros => (bits.leading_zeros() - (Bits::BITS - ty.bits)).into(),
        Unary::TrailingZeros => bits.trailing_zeros().min(ty.bits).into(),
        Unary::Floor => real(f64::floor),
        Unary::Rint => real(f64::round_ties_even),
        Unary::Trunc => real(f64::trunc),
        Unary::Sqrt => real(f64::sqrt),
        Unary::Reinterpret => wrap(ty, value),
    }
}

/// Signed overflow wraps around. `None` if the type has no such operation.
#[inline(always)]
pub fn binary(operation: Binary, ty: Type, left: Bits, right: Bits) -> Option<Bits> {
    if ty.is_float() {
        return float_binary(operation, ty, decode(ty, left), decode(ty, right));
    }
    let (signed, a, b) = (ty.class == Class::Signed, left as i128, right as i128);
    let is_less = if signed { a < b } else { left < right };
    let saturate = |exact: i128| exact.clamp(ty.limits().0, ty.limits().1) as Bits;
    let shift = right as u32 & (ty.bits - 1);
    let value = match operation {
        Binary::Add => left.wrapping_add(right),
        Binary::Subtract => left.wrapping_sub(right),
        Binary::Multiply => left.wrapping_mul(right),
        // Weft divides by one in place of zero, and lets the least integer over -1 wrap around.
        Binary::Divide if right == 0 => left,
        Binary::Remainder if right == 0 => 0,
        Binary::Divide if signed => a.wrapping_div(b) as Bits,
        Binary::Remainder if signed => a.wrapping_rem(b) as Bits,
        Binary::Divide => left / right,
        Binary::Remainder => left % right,
        Binary::And => left & right,
        Binary::Or => left | right,
        Binary::Xor => left ^ right,
        Binary::ShiftLeft => left << shift,
        Binary::ShiftRight if signed => (a >> shift) as Bits,
        Binary::ShiftRight => left >> shift,
        Binary::Min | Binary::OrderedMin => {
            if is_less {
                left
            } else {
                right
            }
        }
        Binary::Max | Binary::OrderedMax => {
            if is_less {
                right
            } else {
                left
            }
        }
        // No built-in function takes more than 64 bits, so these have room for the exact result.
        Binary::AddSaturated => saturate(a + b),
        Binary::SubtractSaturated => saturate(a - b),
        Binary::HalfAdd => ((a + b) >> 1) as Bits,
        Binary::RoundedHalfAdd => ((a + b + 1) >> 1) as Bits,
        Binary::MultiplyHigh => left.wrapping_mul(right) >> ty.bits,
        Binary::Rotate => left << shift | wrap(ty.unsigned(), left) >> (ty.bits - shift),
        Binary::Less => is_less.into(),
        Binary::LessOrEqual => (is_less || left == right).into(),
        Binary::Equal => (left == right).into(),
        Binary::Unequal => (left != right).into(),
    };
    Some(wrap(ty, value))
}

/// A `double` has over twice the digits of the narrower types, so rounding its result again does no harm.
fn float_binary(operation: Binary, ty: Type, a: f64, b: f64) -> Option<Bits> {
    let value = match operation {
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Multiply => a * b,
        Binary::Divide => a / b,
        Binary::OrderedMin if a == b => std::cmp::min_by(a, b, f64::total_cmp),
        Binary::OrderedMax if a == b => std::cmp::max_by(a, b, f64::total_cmp),
        Binary::Min | Binary::OrderedMin => {
            if b < a || a.is_nan() {
                b
            } else {
                a
            }
        }
        Binary::Max | Binary::OrderedMax => {
            if a < b || a.is_nan() {
                b
            } else {
                a
            }
        }
        Binary::Less => return Some((a < b).into()),
        Binary::LessOrEqual => return Some((a <= b).into()),
        Binary::Equal => return Some((a == b).into()),
        Binary::Unequal => return Some((a != b).into()),
        _ => return None,
    };
    Some(encode(ty, value))
}

pub fn ternary(operation: Ternary, ty: Type, [first, second, third]: [Bits; 3]) -> Bits {
    if operation == Ternary::Choose {
        return if first == 0 { third } else { second };
    }
    let [a, b, c] = [first, second, third].map(|value| decode(ty, value));
    encode(ty, if ty.bits == 32 { (a as f32).mul_add(b as f32, c as f32).into() } else { a.mul_add(b, c) })
}
