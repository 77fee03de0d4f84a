//! Keeps the infinity that an integer past 65,504 becomes as a `half`.
//!
//! LLVM takes a cast of an integer for exact if few of its bits can be set, however high they are. It then widens
//! `(half)(x << 28)` to a finite `float`. Of the numbers up to [`FIRST_CLAMPED`], those with so few bits all fit.

use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Type, Value};

/// Rounds to infinity, as every larger number does, and has too many bits to pass for exact.
const FIRST_CLAMPED: u16 = u16::MAX;

pub fn clamp_casts(module: &Module) {
    let instructions = module.instructions();
    if !instructions.iter().copied().any(casts_wide_integer) {
        return;
    }
    for cast in instructions {
        // A `float` that is narrowed may turn out to be such an integer once functions are inlined.
        if (casts_wide_integer(cast) || cast.is(LLVMFPTrunc)) && cast.ty().scalar() == Type::half() {
            cast.set_operand(0, clamped_operand(cast));
        }
    }
}

fn casts_wide_integer(inst: Value) -> bool {
    (inst.is(LLVMSIToFP) || inst.is(LLVMUIToFP)) && inst.operand(0).ty().scalar().bits() > u16::BITS
}

fn clamped_operand(cast: Value) -> Value {
    let (build, value) = (Builder::before(cast), cast.operand(0));
    let ty = value.ty();
    if cast.is(LLVMFPTrunc) {
        // NaN fails both comparisons, and stays.
        let (highest, lowest) = (ty.const_float(FIRST_CLAMPED.into()), ty.const_float(-f64::from(FIRST_CLAMPED)));
        let lowered = build.select(build.fcmp(LLVMRealOGT, value, highest), highest, value);
        return build.select(build.fcmp(LLVMRealOLT, lowered, lowest), lowest, lowered);
    }
    let (highest, lowest) = (ty.const_int(FIRST_CLAMPED.into()), ty.const_int(-i64::from(FIRST_CLAMPED)));
    if cast.is(LLVMUIToFP) {
        return build.intrinsic("llvm.umin", &[ty], &[value, highest]);
    }
    build.intrinsic("llvm.smax", &[ty], &[build.intrinsic("llvm.smin", &[ty], &[value, highest]), lowest])
}
