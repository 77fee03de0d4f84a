//! What single instructions do to memory.

use weft_llvm::names::*;
use weft_llvm::{Slot, Type, Value, space};

/// The bits that allow writing, in each two-bit field of LLVM's `memory` attribute.
const WRITES: u64 = 0xAAAA_AAAA_AAAA_AAAA;

fn memory_effects(call: Value) -> u64 {
    let of = |holder: Value| holder.attribute(Slot::Function, "memory").map_or(u64::MAX, |memory| memory.as_number());
    of(call) & call.callee().map_or(u64::MAX, of)
}

/// Whether a call touches no memory.
pub fn is_pure_call(call: Value) -> bool {
    memory_effects(call) == 0
}

/// Whether `inst` only tells the optimiser something, and so may be dropped.
pub fn is_hint(inst: Value) -> bool {
    inst.callee().and_then(Value::intrinsic_name).is_some_and(|name| {
        matches!(
            name.as_str(),
            "llvm.assume"
                | "llvm.lifetime.start"
                | "llvm.lifetime.end"
                | "llvm.experimental.noalias.scope.decl"
                | "llvm.prefetch"
                | "llvm.donothing"
        )
    })
}

/// Whether `inst` may change memory, or order accesses to it.
pub fn writes(inst: Value) -> bool {
    match inst.opcode() {
        Some(LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence) => true,
        Some(LLVMLoad) => !is_plain_access(inst),
        Some(LLVMCall) => memory_effects(inst) & WRITES != 0,
        _ => false,
    }
}

pub fn touches_memory(inst: Value) -> bool {
    writes(inst) || inst.is(LLVMLoad) || inst.is(LLVMCall) && !is_pure_call(inst)
}

/// The address of a load, a store or an atomic operation.
pub fn pointer(inst: Value) -> Option<Value> {
    match inst.opcode()? {
        LLVMLoad | LLVMAtomicRMW | LLVMAtomicCmpXchg => Some(inst.operand(0)),
        LLVMStore => Some(inst.operand(1)),
        _ => None,
    }
}

/// What a load or a store moves.
pub fn accessed_type(inst: Value) -> Type {
    if inst.is(LLVMStore) { inst.operand(0).ty() } else { inst.ty() }
}

/// The pointer that `pointer` is an offset or a cast of.
pub fn root(mut pointer: Value) -> Value {
    while pointer.is(LLVMGetElementPtr) || pointer.is(LLVMAddrSpaceCast) {
        pointer = pointer.operand(0);
    }
    pointer
}

/// The address space that `pointer` is known to lie in.
pub fn address_space(mut pointer: Value) -> Option<u32> {
    while pointer.ty().address_space() == space::GENERIC {
        if !matches!(pointer.opcode()?, LLVMGetElementPtr | LLVMAddrSpaceCast) {
            return None;
        }
        pointer = pointer.operand(0);
    }
    Some(pointer.ty().address_space())
}

/// Whether `inst` is a load or a store that may be merged with those of other lanes.
///
/// Only this thread sees local memory, so `volatile` and atomicity ask nothing more of it once barriers are loops.
pub fn is_plain_access(inst: Value) -> bool {
    (inst.is(LLVMLoad) || inst.is(LLVMStore))
        && (!inst.is_volatile() && !inst.is_atomic() || pointer(inst).and_then(address_space) == Some(space::LOCAL))
}

pub fn is_division(inst: Value) -> bool {
    matches!(inst.opcode(), Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem))
}
