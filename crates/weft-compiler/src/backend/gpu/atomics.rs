//! Gives read-modify-write atomics their order and scope.
//!
//! LLVM 22 writes each `atomicrmw` that the card has an instruction for as relaxed, at the device's scope. Its loads,
//! stores, compare-and-swaps and fences are right, but know no scope below the group's.

use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Ordering, Type, Value};

use super::spaces::{GENERIC, SHARED};

pub fn lower(module: &Module) {
    for inst in module.functions().into_iter().flat_map(Value::instructions).filter(|inst| inst.is_atomic()) {
        if inst.has_sync_scope("singlethread") {
            inst.set_sync_scope("block");
        }
        if inst.is(LLVMAtomicRMW) {
            let scope = ["block", "device"].into_iter().find(|scope| inst.has_sync_scope(scope)).unwrap_or("");
            order_with_fences(inst, scope);
            if scope.is_empty() && inst.operand(0).ty().address_space() != SHARED {
                widen_to_system(inst);
            }
        }
    }
}

fn order_with_fences(inst: Value, scope: &str) {
    let (release, acquire) = (Some(LLVMAtomicOrderingRelease), Some(LLVMAtomicOrderingAcquire));
    let (before, after): (Option<Ordering>, _) = match inst.ordering() {
        LLVMAtomicOrderingAcquire => (None, acquire),
        LLVMAtomicOrderingRelease => (release, None),
        LLVMAtomicOrderingAcquireRelease => (release, acquire),
        LLVMAtomicOrderingSequentiallyConsistent => (Some(LLVMAtomicOrderingSequentiallyConsistent), acquire),
        _ => (None, None),
    };
    inst.set_ordering(LLVMAtomicOrderingMonotonic);
    if let Some(ordering) = before {
        Builder::before(inst).fence(ordering).set_sync_scope(scope);
    }
    if let Some(ordering) = after {
        Builder::after(inst).fence(ordering).set_sync_scope(scope);
    }
}

/// The operations that this leaves alone become compare-and-swap loops, which keep their scope.
fn widen_to_system(inst: Value) {
    let (ty, op) = (inst.ty(), inst.atomic_op());
    let (name, sign) = match op {
        LLVMAtomicRMWBinOpXchg => ("exch", 'b'),
        LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpSub => ("add", 'u'),
        LLVMAtomicRMWBinOpAnd => ("and", 'b'),
        LLVMAtomicRMWBinOpOr => ("or", 'b'),
        LLVMAtomicRMWBinOpXor => ("xor", 'b'),
        LLVMAtomicRMWBinOpMin => ("min", 's'),
        LLVMAtomicRMWBinOpMax => ("max", 's'),
        LLVMAtomicRMWBinOpUMin => ("min", 'u'),
        LLVMAtomicRMWBinOpUMax => ("max", 'u'),
        LLVMAtomicRMWBinOpFAdd if ty == Type::half() => ("add.noftz", 'f'),
        LLVMAtomicRMWBinOpFAdd => ("add", 'f'),
        _ => return,
    };
    let register = match ty.bits() {
        16 if sign == 'f' => 'h',
        32 => 'r',
        64 => 'l',
        _ => return,
    };
    let (build, bits) = (Builder::before(inst), Type::int(ty.bits()));
    let convert = |value: Value, to| if ty.is_ptr() { build.pointer_cast(value, to) } else { build.bitcast(value, to) };
    let operand = convert(inst.operand(1), bits);
    let operand = if op == LLVMAtomicRMWBinOpSub { build.sub(bits.zero(), operand) } else { operand };
    let code = format!("atom.relaxed.sys.{name}.{sign}{} $0, [$1], $2;", ty.bits());
    let address = build.pointer_cast(inst.operand(0), Type::ptr(GENERIC));
    let old =
        build.inline_asm(bits, &code, &format!("={register},l,{register},~{{memory}}"), &[address, operand], true);
    inst.replace_and_erase(convert(old, ty));
}
