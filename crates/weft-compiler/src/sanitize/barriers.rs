//! Reports each barrier, as a work-item reaches it and as it goes on.

use weft_abi::sanitizer::Site;
use weft_builtins::Signature;
use weft_llvm::{Builder, Module, Type, Value};

use super::hooks::{Hook, HookCalls};
use crate::lower::calls_of;

const BARRIER: &str = "__weft_barrier";
/// Stands before a barrier and holds its flags, which the primitive does not take.
const FENCES: &str = "weft.fences";
const LOCAL_AND_GLOBAL: i32 = 3;

/// Needs the built-in functions not yet inlined.
pub fn mark_fences(module: &Module) {
    let marker = module.declare(FENCES, Type::function(Type::void(), &[Type::i32()]));
    for barrier in calls_of(module, BARRIER) {
        let caller = barrier.function();
        let name = Signature::parse(&caller.name()).map(|signature| signature.name);
        let has_flags = matches!(name.as_deref(), Some("barrier" | "work_group_barrier"));
        Builder::before(barrier)
            .call(marker, &[if has_flags { caller.param(0) } else { Value::i32(LOCAL_AND_GLOBAL) }]);
    }
}

pub fn instrument(module: &Module, hooks: &mut HookCalls) {
    for marker in calls_of(module, FENCES) {
        let site = hooks.site(marker, Site::default());
        hooks.call(&Builder::before(marker), Hook::Arrive, Type::void(), &[site, hooks.item, marker.operand(0)]);
        marker.erase();
    }
    module.function(FENCES).inspect(|marker| marker.erase());

    for (name, hook) in [(BARRIER, Hook::Resume), ("__weft_sub_group_barrier", Hook::SubGroupBarrier)] {
        for barrier in calls_of(module, name) {
            hooks.call(&Builder::after(barrier), hook, Type::void(), &[hooks.item]);
        }
    }
}
