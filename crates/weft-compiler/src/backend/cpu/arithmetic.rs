//! Fixes what each operation gives, before anything that depends on the variant or the width.
//!
//! Multiplications are fused here or never, and no fast-math flag survives, so all variants give the same bits.
//! Integer division is made safe before LLVM can draw conclusions from a zero divisor.

use weft_abi::target::Isa;
use weft_llvm::names::*;
use weft_llvm::sys::LLVMFastMathAllowContract;
use weft_llvm::{Builder, Module, Slot, Value};
use weft_simd::{division, effects};

pub fn has_fma(isa: Isa) -> bool {
    isa >= Isa::Avx2
}

pub fn settle(module: &Module, isa: Isa) {
    for function in module.functions().into_iter().filter(|function| !function.is_intrinsic()) {
        drop_float_classes(function, function.params().len());
        if has_fma(isa) {
            function.instructions().into_iter().for_each(contract);
        }
        for inst in function.instructions() {
            if inst.is(LLVMCall) {
                drop_float_classes(inst, inst.args().len());
            }
            if let Some(settled) = settled(inst, isa) {
                inst.replace_and_erase(settled);
            }
        }
    }
}

/// Under `-cl-finite-math-only` these would make a NaN poison.
fn drop_float_classes(holder: Value, params: usize) {
    (0..params as u32)
        .map(Slot::Param)
        .chain([Slot::Result])
        .for_each(|slot| holder.remove_attribute(slot, "nofpclass"));
}

/// Fuses a sum with a product in it, where the program allows that.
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

fn settled(inst: Value, isa: Isa) -> Option<Value> {
    let (opcode, operands) = (inst.opcode()?, || inst.operands());
    let build = || Builder::before(inst);
    if effects::is_division(inst) && !division::is_safe_divisor(opcode, inst.operand(1)) {
        return Some(division::divide(&build(), opcode, inst.operand(0), inst.operand(1)));
    }
    if inst.callee().and_then(Value::intrinsic_name).is_some_and(|name| name == "llvm.fmuladd") {
        let (build, args) = (build(), inst.args());
        // Halves are computed as floats, where fusing would round twice.
        let fuses = has_fma(isa) && inst.ty().scalar().bits() > 16;
        return Some(if fuses {
            build.intrinsic("llvm.fma", &[inst.ty()], &args)
        } else {
            build.fadd(build.fmul(args[0], args[1]), args[2])
        });
    }
    // The C API can set flags but not clear them.
    let (build, operands) = (inst.fast_math() != 0).then(|| (build(), operands()))?;
    Some(match opcode {
        LLVMFNeg => build.fneg(operands[0]),
        LLVMFCmp => build.fcmp(inst.real_predicate(), operands[0], operands[1]),
        LLVMSelect => build.select(operands[0], operands[1], operands[2]),
        LLVMPHI => build.phi(inst.ty(), &inst.incoming()),
        LLVMCall => build.call(inst.callee()?, &inst.args()),
        _ if inst.is_cast() => build.cast(opcode, operands[0], inst.ty()),
        _ => build.binary(opcode, operands[0], operands[1]),
    })
}
