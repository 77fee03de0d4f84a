//! Expands the casts that saturate, which LLVM would do one lane at a time.

use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};

pub fn expand(function: Value) {
    for call in function.instructions() {
        let is_signed = match call.called_intrinsic().as_deref() {
            Some("llvm.fptosi.sat") => true,
            Some("llvm.fptoui.sat") => false,
            _ => continue,
        };
        if call.ty().scalar().bits() <= u64::BITS {
            call.replace_and_erase(saturate(&Builder::before(call), call.operand(0), call.ty(), is_signed));
        }
    }
}

fn saturate(build: &Builder, real: Value, to: Type, is_signed: bool) -> Value {
    let is_half = real.ty().scalar() == Type::half();
    let real = if is_half { build.cast(LLVMFPExt, real, real.ty().with_scalar(Type::float())) } else { real };
    let (ty, magnitude_bits) = (real.ty(), to.scalar().bits() - u32::from(is_signed));
    let end = 2f64.powi(magnitude_bits as i32);
    let lowest = ty.const_float(if is_signed { -end } else { 0.0 });
    // This makes the lowest value of NaN too.
    let raised = build.select(build.fcmp(LLVMRealOGT, real, lowest), real, lowest);
    let precision = if ty.scalar() == Type::float() { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
    let cast = |value| build.cast(if is_signed { LLVMFPToSI } else { LLVMFPToUI }, value, to);
    let integer = if magnitude_bits <= precision {
        let highest = ty.const_float(end - 1.0);
        cast(build.select(build.fcmp(LLVMRealOLT, raised, highest), raised, highest))
    } else {
        let highest = to.const_int((u64::MAX >> (u64::BITS - magnitude_bits)) as i64);
        build.select(build.fcmp(LLVMRealOLT, raised, ty.const_float(end)), cast(raised), highest)
    };
    if is_signed { build.select(build.fcmp(LLVMRealORD, real, real), integer, to.zero()) } else { integer }
}
