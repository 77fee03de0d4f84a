//! One thread runs a whole work-group, so what only the group can see needs no atomics and no fences.

use weft_ir::effects;
use weft_llvm::names::*;
use weft_llvm::{Builder, Value, space};
use weft_simd::atomic_result;

/// Needs barriers and yields turned into loops.
pub fn relax(function: Value) {
    for inst in function.instructions() {
        if inst.is(LLVMFence) && inst.has_sync_scope("singlethread") {
            inst.erase();
        } else if effects::pointer(inst).and_then(effects::address_space) == Some(space::LOCAL) {
            relax_access(inst);
        }
    }
}

fn relax_access(inst: Value) {
    if inst.is(LLVMLoad) || inst.is(LLVMStore) {
        inst.set_volatile(false).set_sync_scope("").set_ordering(LLVMAtomicOrderingNotAtomic);
        return;
    }
    let (build, pointer, operand) = (Builder::before(inst), inst.operand(0), inst.operand(1));
    let old = build.load(operand.ty(), pointer).set_alignment(inst.alignment());
    let (new, result) = if inst.is(LLVMAtomicCmpXchg) {
        let equal = build.icmp(LLVMIntEQ, old, operand);
        (build.select(equal, inst.operand(2), old), build.aggregate(inst.ty(), [old, equal]))
    } else {
        let Some(new) = atomic_result(&build, inst.atomic_op(), old, operand) else { return };
        (new, old)
    };
    build.store(new, pointer).set_alignment(inst.alignment());
    inst.replace_and_erase(result);
}
