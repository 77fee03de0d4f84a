//! Divides vectors of 64-bit integers, which no vector unit does, with a floating-point reciprocal.
//!
//! The reciprocal is a little too small, so each estimate of a quotient is too, and no remainder is ever negative. The
//! first estimate gives the quotient's high half, and the second the rest, or one less. Where the divisor stays the same
//! in a loop, LLVM hoists its reciprocal.

use weft_llvm::names::*;
use weft_llvm::{Builder, Opcode, Type, Value};

/// Outweighs the four roundings of an estimate, yet leaves one that is below 2^33 off by far less than 1.
const SHRINK: f64 = 1.0 - 1.0 / (1u64 << 48) as f64;
const HALF_BITS: i64 = 32;
/// Adding this leaves a smaller whole number in the low bits of a `double`.
const INTEGER_BIAS: f64 = (1u64 << 52) as f64;

/// Never traps. A lane whose divisor is 0 gets some value.
pub fn divide(build: &Builder, opcode: Opcode, dividend: Value, divisor: Value) -> Value {
    let ty = dividend.ty();
    let pick = |(quotient, remainder)| if matches!(opcode, LLVMUDiv | LLVMSDiv) { quotient } else { remainder };
    if matches!(opcode, LLVMUDiv | LLVMURem) {
        return pick(unsigned(build, dividend, divisor));
    }
    let magnitude = |value| build.intrinsic("llvm.abs", &[ty], &[value, Value::bool(false)]);
    let result = pick(unsigned(build, magnitude(dividend), magnitude(divisor)));
    let sign = if opcode == LLVMSDiv { build.xor(dividend, divisor) } else { dividend };
    build.select(build.icmp(LLVMIntSLT, sign, ty.zero()), build.sub(ty.zero(), result), result)
}

/// The quotient and the remainder.
fn unsigned(build: &Builder, dividend: Value, divisor: Value) -> (Value, Value) {
    let (ty, real) = (dividend.ty(), dividend.ty().with_scalar(Type::double()));
    let reciprocal = build.fdiv(real.const_float(SHRINK), build.cast(LLVMUIToFP, divisor, real));
    // `value` times `factor`, rounded down, which must fit `bits`.
    let estimate = |value, factor, bits: i64| {
        let product = build.fmul(build.cast(LLVMUIToFP, value, real), factor);
        let whole = build.intrinsic("llvm.floor", &[real], &[product]);
        let biased = build.fadd(whole, real.const_float(INTEGER_BIAS));
        build.and(build.bitcast(biased, ty), ty.const_int((1 << bits) - 1))
    };
    let raise = |half| build.shl(half, ty.const_int(HALF_BITS));

    let lowered = build.fmul(reciprocal, real.const_float(1.0 / (1u64 << HALF_BITS) as f64));
    let high = estimate(dividend, lowered, HALF_BITS);
    let rest = build.sub(dividend, raise(build.mul(high, divisor)));
    let low = estimate(rest, reciprocal, HALF_BITS + 1);
    let rest = build.sub(rest, build.mul(low, divisor));

    let is_short = build.icmp(LLVMIntUGE, rest, divisor);
    let quotient = build.add(build.add(raise(high), low), build.zext(is_short, ty));
    (quotient, build.select(is_short, build.sub(rest, divisor), rest))
}
