//! Gives read-modify-write atomics their order and scope.
//!
//! LLVM 22 writes each `atomicrmw` that the card has an instruction for as relaxed, at the device's scope. Its loads,
//! stores, compare-and-swaps and fences are right, but know no scope below the group's.

use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Ordering, Type, Value};

use super::spaces::{GENERIC, GLOBAL, SHARED};

pub fn lower(module: &Module) {
    for inst in module.functions().into_iter().flat_map(Value::instructions).filter(|inst| inst.is_atomic()) {
        if inst.has_sync_scope("singlethread") {
            inst.set_sync_scope("block");
        }
        if inst.is(LLVMAtomicRMW) {
            let scope = ["block", "device"].into_iter().find(|scope| inst.has_sync_scope(scope)).unwrap_or("");
            order_with_fences(inst, scope);
            if inst.ty().bits() == 16 {
                update_half(inst, scope);
            } else if inst.operand(0).ty().address_space() == SHARED {
                continue;
            } else if inst.atomic_op() == LLVMAtomicRMWBinOpFAdd && inst.ty() == Type::float() {
                add_keeping_denormals(inst, scope);
            } else if scope.is_empty() {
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

fn qualifiers(pointer: Value, scope: &str) -> String {
    let space = match pointer.ty().address_space() {
        GLOBAL => ".global",
        SHARED => ".shared",
        _ => "",
    };
    format!("relaxed.{}{space}", if scope.is_empty() { "sys" } else { "gpu" })
}

/// The card's sum makes every NaN 0x7fff. This one gives the CPU device's bits: a NaN operand goes through, made
/// quiet, and a new NaN is 0xfe00.
const ADD_KEEPING_NAN: &str = "add.rn.f16 %new, %seen, $2;
        setp.nan.f16 %again, %new, %new; @%again mov.b16 %new, 0xfe00;
        setp.nan.f16 %again, $2, $2; @%again or.b16 %new, $2, 0x200;
        setp.nan.f16 %again, %seen, %seen; @%again or.b16 %new, %seen, 0x200;";

/// Of the threads that contend in a compare-and-swap loop, one succeeds in each round trip. So a warp's lanes with one
/// address exchange in a row: each gets the value of the one below, and only the lowest loops, to store the highest's.
const EXCHANGE_IN_WARP: &str = ".reg .b32 %warp, %peers, %below, %own;
        activemask.b32 %warp;
        bar.warp.sync %warp;
        match.any.sync.b64 %peers, $1, %warp;
        mov.b32 %below, %lanemask_lt; and.b32 %below, %below, %peers;
        cvt.u32.u16 %own, $2;
        bfind.u32 %a, %peers; shfl.sync.idx.b32 %a, %own, %a, 31, %warp; cvt.u16.u32 %new, %a;
        bfind.u32 %b, %below; shfl.sync.idx.b32 %b, %own, %b, 31, %warp;
        setp.ne.u32 %again, %below, 0;
        @%again cvt.u16.u32 $0, %b;
        @%again bra done${:uid};";

/// LLVM emulates these on the word around the value. Where it knows that word's alignment, it computes the new value
/// once, outside the loop, and so loses updates. The card has a compare-and-swap of 16 bits.
fn update_half(inst: Value, scope: &str) {
    let in_float =
        |name| format!("cvt.f32.f16 %a, %seen; cvt.f32.f16 %b, $2; {name}.f32 %a, %a, %b; cvt.rn.f16.f32 %new, %a;");
    let update = match inst.atomic_op() {
        LLVMAtomicRMWBinOpFMin => in_float("min"),
        LLVMAtomicRMWBinOpFMax => in_float("max"),
        LLVMAtomicRMWBinOpFAdd => ADD_KEEPING_NAN.to_owned(),
        LLVMAtomicRMWBinOpFSub => "sub.rn.f16 %new, %seen, $2;".to_owned(),
        LLVMAtomicRMWBinOpXchg => String::new(),
        _ => return,
    };
    let (build, how) = (Builder::before(inst), qualifiers(inst.operand(0), scope));
    // Zero times a number is zero, and times anything else a NaN.
    let add_numbers = format!(
        "mov.b16 %new, 0; fma.rn.f16 %seen, $0, %new, %new; fma.rn.f16 %seen, $2, %new, %seen;
        setp.nan.f16 %again, %seen, %seen;
        @%again bra retry${{:uid}};
        atom.{how}.add.noftz.f16 $0, [$1], $2;
        bra done${{:uid}};"
    );
    let (shortcut, rejoin) = match inst.atomic_op() {
        LLVMAtomicRMWBinOpFAdd => (&add_numbers[..], ""),
        LLVMAtomicRMWBinOpXchg => (EXCHANGE_IN_WARP, "bar.warp.sync %warp;"),
        _ => ("", ""),
    };
    let code = format!(
        "{{ .reg .pred %again; .reg .b16 %seen, %new; .reg .b32 %a, %b;
        ld.{how}.b16 $0, [$1];
        {shortcut}
        retry${{:uid}}: mov.b16 %seen, $0;
        {update}
        atom.{how}.cas.b16 $0, [$1], %seen, %new;
        setp.ne.b16 %again, $0, %seen;
        @%again bra retry${{:uid}};
        done${{:uid}}: {rejoin} }}"
    );
    let args = [inst.operand(0), build.bitcast(inst.operand(1), Type::i16())];
    let old = build.inline_asm(Type::i16(), &code, "=&h,l,h,~{memory}", &args, true);
    inst.replace_and_erase(build.bitcast(old, inst.ty()));
}

/// In global memory the card's addition of `float` flushes denormals. From an operand of 2^-100 on, that cannot change
/// the sum: a denormal is lost in rounding, and none can result. Smaller operands take a compare-and-swap loop.
fn add_keeping_denormals(inst: Value, scope: &str) {
    let pointer = inst.operand(0);
    let how = qualifiers(pointer, scope);
    let code = format!(
        "{{ .reg .pred %again; .reg .b32 %seen, %sum;
        abs.f32 %sum, $2;
        setp.lt.f32 %again, %sum, 0f0D800000;
        @%again bra tiny${{:uid}};
        atom.{how}.add.f32 $0, [$1], $2;
        bra done${{:uid}};
        tiny${{:uid}}: ld.{how}.b32 $0, [$1];
        retry${{:uid}}: mov.b32 %seen, $0;
        add.rn.f32 %sum, %seen, $2;
        atom.{how}.cas.b32 $0, [$1], %seen, %sum;
        setp.ne.b32 %again, $0, %seen;
        @%again bra retry${{:uid}};
        done${{:uid}}: }}"
    );
    let args = [pointer, inst.operand(1)];
    inst.replace_and_erase(Builder::before(inst).inline_asm(inst.ty(), &code, "=&f,l,f,~{memory}", &args, true));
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
        LLVMAtomicRMWBinOpFAdd => ("add", 'f'),
        _ => return,
    };
    let register = match ty.bits() {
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
