//! Stores that bypass the caches bypass x86's ordering too, so other threads need a fence to see them.

use weft_llvm::names::*;
use weft_llvm::{Builder, Value};

/// Fences each return of `function`.
pub fn drain(function: Value) {
    let instructions = function.instructions();
    if instructions.iter().any(|inst| inst.is(LLVMStore) && inst.metadata("nontemporal").is_some()) {
        for end in instructions.into_iter().filter(|inst| inst.is(LLVMRet)) {
            Builder::before(end).intrinsic("llvm.x86.sse.sfence", &[], &[]);
        }
    }
}
