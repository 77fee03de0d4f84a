//! Gives the order that programs for OpenCL 1.x count on, and that other processors give unasked.
//!
//! Those programs have no way to ask for an acquire or a release. They publish data with `atomic_inc` or a volatile
//! flag, and mostly without a fence on the reader's side. Atomics with an explicit order get that and no more.

use weft_builtins::LEGACY_ATOMIC;
use weft_ir::effects;
use weft_llvm::names::*;
use weft_llvm::{Builder, Value, space};

/// An update whose result is unused tells its work-item nothing, so it need not acquire.
pub fn strengthen_legacy_atomics(function: Value) {
    let is_relaxed = |inst: &Value| inst.is(LLVMAtomicRMW) && inst.ordering() == LLVMAtomicOrderingMonotonic;
    for update in function.instructions().into_iter().filter(is_relaxed) {
        if update.metadata(LEGACY_ATOMIC).is_some() {
            let acquires = update.is_used();
            update.set_ordering(if acquires { LLVMAtomicOrderingAcquireRelease } else { LLVMAtomicOrderingRelease });
        }
    }
}

/// For a kernel that waits. Fences serve any type and alignment, which `ldar` and `stlr` do not.
pub fn fence_volatile_accesses(function: Value) {
    let is_local = |inst| effects::pointer(inst).and_then(effects::address_space) == Some(space::LOCAL);
    let is_flag = |&inst: &Value| effects::is_shared_access(inst) && !inst.is_atomic() && !is_local(inst);
    for access in function.instructions().into_iter().filter(is_flag) {
        if access.is(LLVMLoad) {
            Builder::after(access).fence(LLVMAtomicOrderingAcquire);
        } else {
            Builder::before(access).fence(LLVMAtomicOrderingRelease);
        }
    }
}
