//! Integer division that never traps.

use weft_llvm::names::*;
use weft_llvm::{Builder, Opcode, Type, Value};

/// Whether dividing by `divisor` traps for no dividend.
pub fn is_safe_divisor(opcode: Opcode, divisor: Value) -> bool {
    let safe = |value: Value| value.as_int().is_some_and(|by| by != 0 && (by != -1 || !is_signed(opcode)));
    if divisor.ty().is_vector() {
        (0..divisor.ty().count() as u32).all(|index| divisor.const_member(index).is_some_and(safe))
    } else {
        safe(divisor)
    }
}

/// Whether a division has a safe divisor, or the guard that [`divide`] gives it.
pub fn is_guarded(division: Value, opcode: Opcode) -> bool {
    let divisor = division.operand(1);
    let is_one = |index| divisor.operand(index) == divisor.ty().const_int(1);
    let has_guard = if is_signed(opcode) {
        divisor.is(LLVMSelect) && is_one(1) && divisor.operand(2).is(LLVMFreeze)
    } else {
        divisor.called_intrinsic().is_some_and(|name| name == "llvm.umax") && is_one(1)
    };
    has_guard || is_safe_divisor(opcode, divisor)
}

fn is_signed(opcode: Opcode) -> bool {
    matches!(opcode, LLVMSDiv | LLVMSRem)
}

/// Divides, by one in place of zero. The divisor used never depends on the dividend, so a uniform one stays so.
pub fn divide(build: &Builder, opcode: Opcode, dividend: Value, divisor: Value) -> Value {
    divide_with(build, opcode, dividend, divisor, |divisor| build.binary(opcode, dividend, divisor))
}

fn divide_with(build: &Builder, opcode: Opcode, dividend: Value, divisor: Value, by: impl Fn(Value) -> Value) -> Value {
    if is_safe_divisor(opcode, divisor) {
        return build.binary(opcode, dividend, divisor);
    }
    let (ty, divisor) = (divisor.ty(), build.freeze(divisor));
    let one = ty.const_int(1);
    if !is_signed(opcode) {
        return by(build.intrinsic("llvm.umax", &[ty], &[divisor, one]));
    }
    // The lowest number over -1 traps too.
    let traps = build.icmp(LLVMIntULE, build.add(divisor, one), one);
    let result = by(build.select(traps, one, divisor));
    if opcode == LLVMSRem {
        return result;
    }
    build.select(build.icmp(LLVMIntEQ, divisor, ty.ones()), build.sub(ty.zero(), dividend), result)
}

/// As [`divide`], for vectors, which x86 divides only as floating-point numbers.
///
/// With more than twice the bits of precision to spare, or 53 for 32, a quotient never rounds up to the next integer.
pub fn divide_vectors(build: &Builder, opcode: Opcode, dividend: Value, divisor: Value) -> Value {
    let ty = dividend.ty();
    let real = match ty.scalar().bits() {
        ..=16 => ty.with_scalar(Type::float()),
        17..=32 => ty.with_scalar(Type::double()),
        _ => return divide(build, opcode, dividend, divisor),
    };
    let (to_real, to_int) = if is_signed(opcode) { (LLVMSIToFP, LLVMFPToSI) } else { (LLVMUIToFP, LLVMFPToUI) };
    divide_with(build, opcode, dividend, divisor, |divisor| {
        let ratio = build.fdiv(build.cast(to_real, dividend, real), build.cast(to_real, divisor, real));
        let quotient = build.cast(to_int, ratio, ty);
        if matches!(opcode, LLVMUDiv | LLVMSDiv) { quotient } else { build.sub(dividend, build.mul(quotient, divisor)) }
    })
}
