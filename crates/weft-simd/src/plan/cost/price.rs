//! What single instructions cost.

use weft_ir::primitive::Shape;
use weft_ir::{Primitive, effects};
use weft_llvm::names::*;
use weft_llvm::{Value, space};

use crate::analysis::intrinsic::is_saturating_cast;
use crate::costs::{Costs, Cycles, Slots};

fn is_root(inst: Value) -> bool {
    inst.is(LLVMFDiv) || inst.callee().and_then(Value::intrinsic_name).is_some_and(|name| name == "llvm.sqrt")
}

/// Of an operation on one register.
pub fn slots(inst: Value, costs: &Costs) -> Slots {
    let prices = &costs.operations;
    let is_local = || effects::pointer(inst).and_then(effects::address_space) == Some(space::LOCAL);
    match inst.opcode() {
        Some(LLVMPHI | LLVMBitCast | LLVMFreeze | LLVMAddrSpaceCast | LLVMPtrToInt | LLVMIntToPtr | LLVMAlloca) => 0.0,
        Some(LLVMGetElementPtr | LLVMZExt | LLVMSExt | LLVMTrunc | LLVMExtractValue | LLVMInsertValue) => {
            prices.foldable
        }
        Some(LLVMBr) => f64::from(inst.condition().is_some()),
        _ if effects::is_hint(inst) => 0.0,
        _ if effects::is_division(inst) && inst.operand(1).is_constant() => prices.division_by_constant,
        _ if effects::is_division(inst) => prices.division,
        _ if is_root(inst) => prices.root,
        _ if is_saturating_cast(inst) => prices.saturating_cast,
        Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) if is_local() => prices.local_atomic,
        Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => prices.atomic,
        Some(LLVMCall) if !inst.callee().is_some_and(Value::is_intrinsic) => match Primitive::of(inst) {
            Some(primitive) if primitive.suspends() => prices.wait,
            Some(primitive) if primitive.shape() == Shape::Elementwise => prices.back_end_call,
            Some(_) => 0.0,
            None if inst.callee().is_some_and(Value::is_declaration) => prices.back_end_call,
            None => prices.call,
        },
        _ => 1.0,
    }
}

pub fn latency(inst: Value, in_vectors: bool, costs: &Costs) -> Cycles {
    let cycles = &costs.latencies;
    match inst.opcode() {
        Some(LLVMMul) if in_vectors || inst.ty().is_vector() => cycles.vector_integer_multiply,
        Some(LLVMMul) => cycles.integer_multiply,
        Some(LLVMLoad) => cycles.load,
        Some(LLVMStore) => cycles.store,
        _ if is_root(inst) || effects::is_division(inst) => cycles.division,
        Some(LLVMFAdd | LLVMFSub | LLVMFCmp) => cycles.float_add,
        Some(LLVMFMul | LLVMSIToFP | LLVMUIToFP | LLVMFPToSI | LLVMFPToUI | LLVMFPExt | LLVMFPTrunc) => {
            cycles.float_multiply
        }
        Some(LLVMCall) if inst.ty().scalar().is_float() || is_saturating_cast(inst) => cycles.float_multiply,
        _ => slots(inst, costs).min(cycles.other),
    }
}
