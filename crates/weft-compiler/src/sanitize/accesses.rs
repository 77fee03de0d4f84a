//! Sends the address of each memory access through the hook, which diverts a faulty one.

use std::collections::HashMap;

use weft_abi::sanitizer::{Checks, ObjectKind, Site, Space};
use weft_llvm::names::*;
use weft_llvm::{Builder, Layout, Module, Type, Value};

use super::hooks::{Hook, HookCalls};
use super::objects::Objects;

/// Wider granules would save little more.
const MAX_GRANULE: u32 = 16;

/// One pointer operand of an instruction.
struct Access {
    operand: u32,
    size: Value,
    alignment: u32,
    writes: bool,
}

/// An instruction's accesses, the read first.
fn accesses_of(inst: Value, layout: Layout) -> Vec<Access> {
    let single = |operand, ty, writes| {
        vec![Access { operand, size: Value::i64(layout.store_size(ty) as i64), alignment: inst.alignment(), writes }]
    };
    let bulk = |operand, writes| {
        let alignment = inst.attribute(weft_llvm::Slot::Param(operand), "align").map_or(1, |align| align.as_number());
        Access { operand, size: inst.operand(2), alignment: alignment as u32, writes }
    };
    match inst.opcode() {
        Some(LLVMLoad) => single(0, inst.ty(), false),
        Some(LLVMStore) => single(1, inst.operand(0).ty(), true),
        Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => single(0, inst.operand(1).ty(), true),
        Some(LLVMCall) => match inst.callee().and_then(Value::intrinsic_name).as_deref() {
            Some("llvm.memcpy" | "llvm.memmove") => vec![bulk(1, false), bulk(0, true)],
            Some("llvm.memset") => vec![bulk(0, true)],
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

fn releases(inst: Value) -> bool {
    let is_weak = |order| matches!(order, LLVMAtomicOrderingMonotonic | LLVMAtomicOrderingAcquire);
    inst.is(LLVMFence)
        || inst.is_atomic() && !inst.is(LLVMLoad) && (inst.is(LLVMAtomicCmpXchg) || !is_weak(inst.ordering()))
}

/// Returns the fields of [`Checks`] that sum up the accesses.
pub fn instrument(module: &Module, kernel: Value, objects: &mut Objects, hooks: &mut HookCalls) -> Checks {
    let mut summary = Checks { granule: MAX_GRANULE, ..Checks::default() };
    let mut pending = Vec::new();
    // All pointers are traced before the first is diverted.
    for inst in kernel.instructions() {
        summary.releases |= releases(inst);
        if inst.is(LLVMGetElementPtr) {
            // The optimiser must not assume what is still to be checked.
            inst.drop_poison_flags();
        }
        for access in accesses_of(inst, module.layout()) {
            let (pointer, size) = (inst.operand(access.operand), access.size.as_uint());
            let reached = objects.reached_by(pointer, access.writes);
            let is_safe = size.is_some_and(|size| objects.is_whole_variable(pointer, size));
            if is_safe || reached.iter().all(|kind| *kind == ObjectKind::Internal) {
                continue;
            }
            let is_private = |kind: &ObjectKind| matches!(kind, ObjectKind::Variable { space: Space::Private, .. });
            if access.writes && !reached.iter().all(is_private) {
                summary.granule = 1 << (summary.granule | access.alignment | size.unwrap_or(1) as u32).trailing_zeros();
            }
            if !inst.is(LLVMCall) {
                summary.largest_access = summary.largest_access.max(size.unwrap_or(0) as u32);
            }
            pending.push((inst, objects.origin(pointer), access));
        }
    }

    let mut staging = HashMap::new();
    for (inst, origin, access) in pending {
        let is_atomic = inst.is_atomic() || inst.is(LLVMLoad) && inst.is_volatile();
        let site = Site {
            writes: access.writes,
            is_atomic,
            acquires: is_atomic && inst.is_used(),
            releases: releases(inst),
            is_volatile: inst.is(LLVMStore) && inst.is_volatile(),
            location: None,
        };
        let (site, build, pointer) = (hooks.site(inst, site), Builder::before(inst), inst.operand(access.operand));
        let address = build.pointer_cast(pointer, Type::i64());
        let size = build.zext(if inst.is(LLVMCall) { inst.operand(2) } else { access.size }, Type::i64());
        let value = access.writes.then(|| written_bytes(inst, &mut staging)).flatten();
        let value = value.map_or(Type::ptr(0).zero(), |value| build.pointer_cast(value, Type::ptr(0)));
        let args = [site, hooks.item, address, size, origin.address, origin.object, value];
        let checked = hooks.call(&build, Hook::Access, Type::i64(), &args);
        if inst.is(LLVMCall) {
            // No harmless place is large enough for every copy, so a faulty one becomes empty.
            let size = inst.operand(2);
            inst.set_operand(2, build.select(build.icmp(LLVMIntEQ, checked, address), size, size.ty().zero()));
        } else {
            inst.set_operand(access.operand, build.pointer_cast(checked, pointer.ty()));
        }
    }
    summary
}

/// A pointer to what a plain store or copy writes. `staging` has a variable for each type that is stored.
fn written_bytes(inst: Value, staging: &mut HashMap<Type, Value>) -> Option<Value> {
    if inst.is(LLVMStore) && !inst.is_atomic() {
        let value = inst.operand(0);
        let allocate = || Builder::at_start(inst.function().entry()).alloca(value.ty());
        let variable = *staging.entry(value.ty()).or_insert_with(allocate);
        Builder::before(inst).store(value, variable);
        return Some(variable);
    }
    let is_copy = inst.is(LLVMCall) && inst.callee()?.intrinsic_name()? == "llvm.memcpy";
    is_copy.then(|| inst.operand(1))
}
