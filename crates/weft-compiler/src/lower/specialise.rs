//! Builds what a variant knows of the arguments into the kernel. What it knows of the range is the back ends' part.

use std::collections::HashSet;
use std::mem::offset_of;

use weft_abi::launch::ImageDescriptor;
use weft_abi::program::{ArgKind, KernelInfo};
use weft_abi::target::Variant;
use weft_llvm::names::*;
use weft_llvm::{Attribute, Builder, Module, Slot, Type, Value, space};

use super::locals;
use super::primitive::calls_of;
use crate::{Error, Result};

const IMAGE_FORMAT: &str = "__weft_image_format";

pub fn arguments(module: &Module, kernel: Value, info: &KernelInfo, variant: &Variant) -> Result<()> {
    let start = kernel.entry().instructions().into_iter().find(|inst| !inst.is(LLVMAlloca));
    let build = Builder::before(start.expect("a block has a terminator"));
    for (index, bytes) in &variant.constants {
        let Some(arg) = info.args.get(*index as usize).filter(|arg| arg.size as usize == bytes.len()) else {
            return Err(Error::Internal(format!("the variant's constant does not fit argument {index}")));
        };
        let param = kernel.param(*index);
        if arg.kind == ArgKind::Local {
            param.replace_uses(build.offset(locals::base(module, &build), constant(Type::i64(), bytes)));
        } else if kernel.has_attribute(Slot::Param(*index), "byval") {
            param.replace_uses(private_copy(module, &build, kernel, *index, bytes));
        } else {
            param.replace_uses(constant(param.ty(), bytes));
        }
    }
    for (arg, index) in info.args.iter().zip(0..) {
        if variant.disjoint_buffers && matches!(arg.kind, ArgKind::Global | ArgKind::Constant) {
            kernel.add_attribute(Slot::Param(index), Attribute::flag("noalias"));
        }
        // Pixels lie elsewhere, so no store changes a descriptor, and its loads may leave loops and branches.
        if matches!(arg.kind, ArgKind::Image(..)) {
            let size = Attribute::number("dereferenceable", size_of::<ImageDescriptor>() as u64);
            for attribute in
                [Attribute::flag("noalias"), Attribute::flag("readonly"), Attribute::number("align", 8), size]
            {
                kernel.add_attribute(Slot::Param(index), attribute);
            }
        }
    }
    Ok(())
}

fn constant(ty: Type, bytes: &[u8]) -> Value {
    if ty.is_vector() {
        let elements = bytes.chunks(ty.element().bits().div_ceil(8) as usize).take(ty.count() as usize);
        return Value::const_vector(&elements.map(|bytes| constant(ty.element(), bytes)).collect::<Vec<_>>());
    }
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte));
    Type::int(if ty.is_ptr() { 64 } else { ty.bits() }).const_int(bits).const_cast(ty)
}

/// A kernel may write to its copy of a struct.
fn private_copy(module: &Module, build: &Builder, kernel: Value, index: u32, bytes: &[u8]) -> Value {
    let attribute = |name| kernel.attribute(Slot::Param(index), name);
    let initializer = Value::const_bytes(bytes);
    let copy =
        Builder::at_start(kernel.entry()).alloca(attribute("byval").map_or(initializer.ty(), Attribute::as_type));
    let align = attribute("align").map_or(1, |align| align.as_number() as u32).max(copy.alignment());
    let original = module.add_variable("argument", initializer.ty(), space::CONSTANT).set_alignment(align);
    original.set_initializer(initializer);
    original.set_read_only(true);
    original.set_linkage(LLVMInternalLinkage);
    build.memcpy(copy.set_alignment(align), original, Value::i64(bytes.len() as i64), align);
    copy
}

/// Replaces each query of an image's format by a constant, or else by a load. Needs the built-in functions linked.
pub fn image_formats(module: &Module, kernel: Value, variant: &Variant) -> Result<()> {
    if !variant.image_formats.is_empty() && !calls_of(module, IMAGE_FORMAT).is_empty() {
        inline_format_queries(module, kernel)?;
    }
    let params = kernel.params();
    for call in calls_of(module, IMAGE_FORMAT) {
        let (image, build) = (call.operand(0), Builder::before(call));
        let known = variant.image_formats.iter().find(|(index, _)| params.get(*index as usize) == Some(&image));
        call.replace_and_erase(known.map(|&(_, format)| Value::i32(format as i32)).unwrap_or_else(|| {
            let field = build.offset(image, Value::i64(offset_of!(ImageDescriptor, format) as i64));
            let load = build.load(Type::i32(), field);
            load.set_metadata("invariant.load", Some(Value::md_node(&[])));
            load
        }));
    }
    Ok(())
}

/// Only in the kernel itself can a query be traced to an argument, so the functions that lead to one are inlined.
///
/// The others wait: inlined once the format is a constant, the code for other formats is never even copied.
fn inline_format_queries(module: &Module, kernel: Value) -> Result<()> {
    let (mut askers, mut calls) = (HashSet::from([kernel]), calls_of(module, IMAGE_FORMAT));
    while let Some(call) = calls.pop() {
        let caller = call.block().function();
        if !caller.has_attribute(Slot::Function, "noinline") && askers.insert(caller) {
            caller.add_attribute(Slot::Function, Attribute::flag("alwaysinline"));
            calls.extend(caller.calls());
        }
    }
    let mut waiting = module.functions();
    waiting.retain(|function| function.has_attribute(Slot::Function, "alwaysinline") && !askers.contains(function));
    waiting.iter().for_each(|function| function.remove_attribute(Slot::Function, "alwaysinline"));
    module.run_passes("always-inline,function(sroa,instsimplify)", None).map_err(Error::Internal)?;
    waiting.iter().for_each(|function| function.add_attribute(Slot::Function, Attribute::flag("alwaysinline")));
    Ok(())
}
