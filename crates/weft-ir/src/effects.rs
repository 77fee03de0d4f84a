//! What single instructions do to memory.

use weft_llvm::names::*;
use weft_llvm::{Layout, Slot, Type, Value, space};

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

/// What a load, a store or an atomic operation moves.
pub fn accessed_type(inst: Value) -> Type {
    match inst.opcode() {
        Some(LLVMStore) => inst.operand(0).ty(),
        Some(LLVMAtomicCmpXchg) => inst.operand(1).ty(),
        _ => inst.ty(),
    }
}

/// The pointer that `pointer` is an offset or a cast of.
pub fn root(mut pointer: Value) -> Value {
    while pointer.is(LLVMGetElementPtr) || pointer.is(LLVMAddrSpaceCast) {
        pointer = pointer.operand(0);
    }
    pointer
}

/// Whether `inst` reads a value that another work-item may be changing.
pub fn polls(inst: Value) -> bool {
    matches!(inst.opcode(), Some(LLVMLoad | LLVMAtomicRMW | LLVMAtomicCmpXchg))
        && is_shared_access(inst)
        && inst.is_used()
}

/// Whether `inst` is an atomic or volatile access to memory that other work-items may see.
pub fn is_shared_access(inst: Value) -> bool {
    pointer(inst).is_some_and(|pointer| {
        (inst.is_atomic() || inst.is_volatile()) && address_space(pointer) != Some(space::PRIVATE)
    })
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

/// The constant bytes that a `getelementptr` adds, and each other index with the bytes that it counts.
pub fn gep_terms(gep: Value, layout: Layout) -> (i64, Vec<(Value, i64)>) {
    let (mut ty, mut offset, mut terms) = (gep.gep_source(), 0i64, Vec::new());
    for position in 1..gep.operand_count() {
        let index = gep.operand(position);
        if position > 1 && ty.is_struct() {
            let field = index.as_uint().unwrap_or(0) as u32;
            offset = offset.wrapping_add(layout.offset(ty, field) as i64);
            ty = ty.member(field);
            continue;
        }
        if position > 1 {
            ty = ty.element();
        }
        let scale = layout.size(ty) as i64;
        match index.as_int() {
            Some(index) => offset = offset.wrapping_add(index.wrapping_mul(scale)),
            None => terms.push((index, scale)),
        }
    }
    (offset, terms)
}
