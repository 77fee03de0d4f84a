//! What IR amounts to on a card, which has no vectors: each member is a register and an instruction of its own.

use weft_llvm::names::*;
use weft_llvm::{Type, Value};

pub fn members(ty: Type) -> u64 {
    if ty.is_vector() { ty.count() } else { 1 }
}

pub fn registers(value: Value) -> u64 {
    let bits = |ty: Type| if ty.is_int() || ty.is_float() { ty.bits() } else { u64::BITS };
    members(value.ty()) * u64::from(bits(value.ty().scalar()).div_ceil(32))
}

/// Roughly the card's instructions for `inst`.
pub fn instructions(inst: Value) -> usize {
    const WIDEST_LOAD: u64 = 4;
    const FLOAT_DIVISION: u64 = 10;
    const INTEGER_DIVISION: u64 = 20;
    let each = match inst.opcode() {
        Some(LLVMPHI | LLVMShuffleVector | LLVMInsertElement | LLVMExtractElement | LLVMBitCast | LLVMFreeze) => 0,
        Some(LLVMGetElementPtr) if inst.operands()[1..].iter().all(|index| index.is_constant()) => 0,
        Some(LLVMLoad) => return registers(inst).div_ceil(WIDEST_LOAD) as usize,
        Some(LLVMFDiv) => FLOAT_DIVISION,
        Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem) if !inst.operand(1).is_constant() => INTEGER_DIVISION,
        _ => 1,
    };
    (each * members(inst.ty())) as usize
}
