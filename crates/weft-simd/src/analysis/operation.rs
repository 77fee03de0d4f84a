//! Which operations exist on vectors.

use weft_llvm::names::*;
use weft_llvm::{AtomicOp, Type, Value};

use super::intrinsic::{Elementwise, is_back_end_elementwise};

fn is_scalar(ty: Type) -> bool {
    ty.bits() != 0
}

/// Whether one operation on vectors does what `inst`, which touches no memory, does for each lane.
pub fn has_vector_form(inst: Value) -> bool {
    let on_scalars = || is_scalar(inst.ty()) && inst.operands().iter().all(|operand| is_scalar(operand.ty()));
    let has_index = |at: u32| inst.operand(at).as_uint().is_some_and(|index| index < inst.operand(0).ty().count());
    let packs = |ty: Type| !ty.scalar().is_ptr() && ty.scalar().bits() <= 64;
    match inst.opcode() {
        Some(LLVMExtractValue | LLVMInsertValue | LLVMFreeze | LLVMShuffleVector) => true,
        Some(LLVMExtractElement) => has_index(1),
        Some(LLVMInsertElement) => has_index(2),
        Some(LLVMSelect) => is_scalar(inst.operand(0).ty()),
        Some(LLVMBitCast) if !on_scalars() => {
            let (from, to) = (inst.operand(0).ty(), inst.ty());
            let (a, b) = (from.scalar().bits(), to.scalar().bits());
            (packs(from) || packs(to)) && (a.is_multiple_of(b) || b.is_multiple_of(a))
        }
        Some(LLVMCall) => Elementwise::of(inst).is_some() || is_back_end_elementwise(inst),
        Some(LLVMFNeg | LLVMICmp | LLVMFCmp | LLVMGetElementPtr) => on_scalars(),
        _ => (inst.is_binary() || inst.is_cast()) && on_scalars(),
    }
}

/// How many of an operation's operands become vectors. A call's others are a flag and its function.
pub fn vector_operands(inst: Value) -> usize {
    if !inst.is(LLVMCall) {
        return inst.operand_count() as usize;
    }
    inst.args().len() - usize::from(Elementwise::of(inst).is_some_and(|intrinsic| intrinsic.has_flag))
}

/// The operand with which an atomic operation on integers changes nothing.
pub fn neutral(op: AtomicOp, ty: Type) -> Option<i64> {
    let lowest = -1i64 << (ty.bits().clamp(1, 64) - 1);
    Some(match op {
        LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpSub => 0,
        LLVMAtomicRMWBinOpOr | LLVMAtomicRMWBinOpXor | LLVMAtomicRMWBinOpUMax => 0,
        LLVMAtomicRMWBinOpAnd | LLVMAtomicRMWBinOpUMin => -1,
        LLVMAtomicRMWBinOpMax => lowest,
        LLVMAtomicRMWBinOpMin => !lowest,
        _ => return None,
    })
}

/// Whether one atomic operation can stand for those that `inst` applies to one address in several lanes.
pub fn is_combinable_atomic(inst: Value) -> bool {
    inst.is(LLVMAtomicRMW)
        && match inst.atomic_op() {
            LLVMAtomicRMWBinOpXchg => !inst.ty().is_ptr(),
            LLVMAtomicRMWBinOpFAdd | LLVMAtomicRMWBinOpFSub => !inst.is_used() && inst.ty().bits() >= 32,
            op => neutral(op, inst.ty()).is_some(),
        }
}
