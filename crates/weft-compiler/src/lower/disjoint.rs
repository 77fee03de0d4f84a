//! Tells LLVM that a variant's buffers do not overlap, if the kernel's code allows that conclusion.
//!
//! A launch checks that no two buffer arguments overlap. It cannot check the pointers that a kernel loads from memory
//! or makes of integers, which may reach the same bytes. So the assumption also needs a kernel that follows none.

use rustc_hash::FxHashSet;
use weft_abi::program::{ArgKind, KernelInfo};
use weft_ir::{Primitive, effects};
use weft_llvm::names::*;
use weft_llvm::{Attribute, Module, Slot, Value, space};

use super::aliasing;

/// The first parameters of `function` are the kernel's arguments. Needs it inlined, and its variables promoted.
pub fn assume(module: &Module, function: Value, info: &KernelInfo) {
    let params = function.params();
    let of_kind = |wanted: fn(ArgKind) -> bool| {
        params.iter().zip(&info.args).filter(move |(_, arg)| wanted(arg.kind)).map(|(&param, _)| param)
    };
    let images: Vec<_> = of_kind(|kind| matches!(kind, ArgKind::Image(..))).collect();
    let (mut read, mut written) = (Vec::new(), Vec::new());
    for inst in module.instructions() {
        match effects::pointer(inst) {
            Some(pointer) if inst.is(LLVMLoad) => read.push(pointer),
            Some(pointer) => written.push(pointer),
            None if inst.is(LLVMCall) && Primitive::of(inst).is_none() => {
                // Assembly may make pointers of anything.
                if inst.inline_assembly().is_some_and(|(_, constraints)| constraints.contains("~{memory}")) {
                    return;
                }
                written.extend(inst.args().into_iter().filter(|arg| arg.ty().scalar().is_ptr()));
            }
            None if inst.is(LLVMRet) => written.extend(inst.operands().into_iter().filter(|value| value.ty().is_ptr())),
            None => {}
        }
    }
    let (read, written) = (origins(read), origins(written));
    if !read.iter().chain(&written).all(|&origin| is_accounted_for(origin, &images)) {
        return;
    }
    // See `aliasing`: other work-items write through their own copies of the pointer.
    let synchronises = aliasing::synchronises(module);
    let buffers: Vec<_> = of_kind(|kind| matches!(kind, ArgKind::Global | ArgKind::Constant)).collect();
    for (param, index) in function.params().into_iter().zip(0..) {
        if buffers.contains(&param) && !(synchronises && written.contains(&param)) {
            function.add_attribute(Slot::Param(index), Attribute::flag("noalias"));
        }
    }
}

/// The values that the pointers are offsets, casts or choices of. Those into local memory are left out.
fn origins(mut pending: Vec<Value>) -> FxHashSet<Value> {
    let (mut seen, mut origins) = (FxHashSet::default(), FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        if !seen.insert(pointer) || pointer.ty().address_space() == space::LOCAL {
            continue;
        }
        match pointer.opcode() {
            Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMBitCast | LLVMFreeze) => pending.push(pointer.operand(0)),
            Some(LLVMPHI) => pending.extend(pointer.operands()),
            Some(LLVMSelect) => pending.extend(&pointer.operands()[1..]),
            _ => drop(origins.insert(pointer)),
        }
    }
    origins
}

/// Whether a pointer from `origin` can reach a buffer only by way of that buffer's own argument.
fn is_accounted_for(origin: Value, images: &[Value]) -> bool {
    match origin.opcode() {
        // A function's arguments and results have been followed where they were passed.
        None | Some(LLVMAlloca) => true,
        Some(LLVMCall) => origin.callee().is_some_and(|callee| !callee.is_intrinsic()),
        // The launch has checked the images' pixels too.
        Some(LLVMLoad) => images.contains(&effects::root(origin.operand(0))),
        Some(_) => false,
    }
}
