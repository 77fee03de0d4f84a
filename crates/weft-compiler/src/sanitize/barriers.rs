//! Reports each fence, and each barrier as a work-item reaches it and as it goes on.

use weft_builtins::Signature;
use weft_ir::Primitive;
use weft_llvm::names::LLVMFence;
use weft_llvm::{Builder, Module, Type, Value};

use super::hooks::{self, Hook, HookCalls};

const LOCAL_AND_GLOBAL: i32 = 3;

/// Keeps each barrier's flags, which the primitive does not take. Needs the built-in functions not yet inlined.
pub fn mark(module: &Module) {
    for barrier in Primitive::Barrier.calls(module) {
        let caller = barrier.function();
        let name = Signature::parse(&caller.name()).map(|signature| signature.name);
        let has_flags = matches!(name.as_deref(), Some("barrier" | "work_group_barrier"));
        let flags = if has_flags { caller.param(0) } else { Value::i32(LOCAL_AND_GLOBAL) };
        hooks::mark(module, &Builder::before(barrier), Hook::Arrive, Type::void(), &[flags]);
    }
}

pub fn instrument(module: &Module, kernel: Value, hooks: &HookCalls) {
    for (primitive, hook) in [(Primitive::Barrier, Hook::Resume), (Primitive::SubGroupBarrier, Hook::SubGroupBarrier)] {
        for barrier in primitive.calls(module) {
            hooks.call(&Builder::after(barrier), hook, Type::void(), &[hooks.item]);
        }
    }
    for fence in kernel.instructions().into_iter().filter(|inst| inst.is(LLVMFence)) {
        hooks.call(&Builder::before(fence), Hook::Fence, Type::void(), &[hooks.item]);
    }
}
