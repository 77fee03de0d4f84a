//! Settles floating-point arithmetic: products are fused here or never, and no flag that lets LLVM choose survives.

use weft_ir::Property;
use weft_llvm::names::*;
use weft_llvm::sys::{LLVMFastMathAllowContract, LLVMFastMathApproxFunc};
use weft_llvm::{Builder, Module, Slot, Value};

use super::Arithmetic;

/// Holds until the code is emitted.
pub const SETTLED: Property = Property::Forbids("LLVM may choose the result", |inst| {
    inst.called_intrinsic().is_some_and(|name| matches!(name.as_str(), "llvm.fmuladd" | "llvm.minnum" | "llvm.maxnum"))
        || inst.fast_math() & LLVMFastMathAllowContract != 0
});

pub fn settle(module: &Module, arithmetic: Arithmetic) {
    let kept_flags = if arithmetic.approximates { LLVMFastMathApproxFunc } else { 0 };
    for function in module.functions().into_iter().filter(|function| !function.is_intrinsic()) {
        drop_float_classes(function, function.params().len());
        function.instructions().into_iter().for_each(contract);
        for inst in function.instructions() {
            if inst.is(LLVMCall) {
                drop_float_classes(inst, inst.args().len());
            }
            match settled_call(inst, arithmetic) {
                Some(settled) => inst.replace_and_erase(settled),
                None if inst.fast_math() != 0 => drop(inst.set_fast_math(inst.fast_math() & kept_flags)),
                None => {}
            }
        }
    }
}

/// Under `-cl-finite-math-only` these would make a NaN poison.
fn drop_float_classes(holder: Value, params: usize) {
    let slots = (0..params as u32).map(Slot::Param).chain([Slot::Result]);
    slots.for_each(|slot| holder.remove_attribute(slot, "nofpclass"));
}

/// Joins a sum with a product in it, where the program allows that.
fn contract(sum: Value) {
    let allowed = |inst: Value| inst.fast_math() & LLVMFastMathAllowContract != 0;
    if !allowed(sum) || !(sum.is(LLVMFAdd) || sum.is(LLVMFSub)) {
        return;
    }
    let Some(side) = (0..2).find(|&side| sum.operand(side).is(LLVMFMul) && allowed(sum.operand(side))) else { return };
    let (build, product) = (Builder::before(sum), sum.operand(side));
    let signed = |value, at| if sum.is(LLVMFSub) && at == 1 { build.fneg(value) } else { value };
    let args = [signed(product.operand(0), side), product.operand(1), signed(sum.operand(1 - side), 1 - side)];
    sum.replace_and_erase(build.intrinsic("llvm.fmuladd", &[sum.ty()], &args));
}

fn settled_call(call: Value, arithmetic: Arithmetic) -> Option<Value> {
    let name = call.called_intrinsic()?;
    let (build, args, ty) = (Builder::before(call), call.args(), call.ty());
    // The specification's own words: `y` if it is beyond `x`, and otherwise `x` unless that is NaN.
    let first_unless = |beyond| {
        let (x, y) = (args[0], args[1]);
        build.select(build.fcmp(LLVMRealUNO, x, x), y, build.select(build.fcmp(beyond, y, x), y, x))
    };
    Some(match name.as_str() {
        "llvm.fmuladd" if ty.scalar().bits() >= arithmetic.fuses_from_bits => build.intrinsic("llvm.fma", &[ty], &args),
        "llvm.fmuladd" => build.fadd(build.fmul(args[0], args[1]), args[2]),
        "llvm.minnum" if arithmetic.orders_zeros => build.intrinsic("llvm.minimumnum", &[ty], &args),
        "llvm.maxnum" if arithmetic.orders_zeros => build.intrinsic("llvm.maximumnum", &[ty], &args),
        "llvm.minnum" => first_unless(LLVMRealOLT),
        "llvm.maxnum" => first_unless(LLVMRealOGT),
        _ => return None,
    })
}
