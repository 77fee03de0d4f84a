//! Builds what a variant knows of the arguments into the kernel. What it knows of the range is the back ends' part.
//!
//! Floating-point numbers stay arguments. LLVM folds them to other bits than the machine computes: it gives a NaN
//! another sign, and keeps denormals that the machine flushes. And they gain little, since they seldom steer a loop.

use std::collections::HashSet;
use std::mem::offset_of;

use weft_abi::launch::ImageDescriptor;
use weft_abi::program::{ArgKind, KernelInfo};
use weft_abi::target::Variant;
use weft_ir::Primitive;
use weft_llvm::names::*;
use weft_llvm::{Attribute, Builder, Layout, Module, Slot, Type, Value, space};

use super::{VARIABLE_TAG, locals};
use crate::{Error, Result};

pub fn arguments(module: &Module, kernel: Value, info: &KernelInfo, variant: &Variant) -> Result<()> {
    let start = kernel.entry().instructions().into_iter().find(|inst| !inst.is(LLVMAlloca));
    let build = Builder::before(start.expect("a block has a terminator"));
    for (index, bytes) in &variant.constants {
        let Some(arg) = info.args.get(*index as usize).filter(|arg| arg.size as usize == bytes.len()) else {
            return Err(Error::Internal(format!("the variant's constant does not fit argument {index}")));
        };
        let param = kernel.param(*index);
        if arg.kind == ArgKind::Local {
            let address = build.gep(Type::i8(), locals::base(module, &build), &[constant(Type::i64(), bytes)]);
            address.set_metadata(VARIABLE_TAG, Some(Value::md_node(&[Value::md_string(&arg.name), Value::i64(0)])));
            param.replace_uses(address);
        } else if let Some(by_value) = kernel.attribute(Slot::Param(*index), "byval") {
            if !holds_floats(by_value.as_type()) {
                param.replace_uses(private_copy(module, &build, kernel, *index, bytes));
            } else if let Some(integers) = integers_beside_floats(module.layout(), by_value.as_type(), 0) {
                for (offset, ty) in integers {
                    let value = constant(ty, &bytes[offset as usize..][..module.layout().store_size(ty) as usize]);
                    build.store(value, build.offset(param, Value::i64(offset as i64))).set_alignment(1);
                }
            }
        } else if !holds_floats(param.ty()) {
            param.replace_uses(constant(param.ty(), bytes));
        }
    }
    for (arg, index) in info.args.iter().zip(0..) {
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

fn holds_floats(ty: Type) -> bool {
    if ty.is_struct() {
        ty.fields().into_iter().any(holds_floats)
    } else if ty.is_array() {
        holds_floats(ty.element())
    } else {
        ty.scalar().is_float()
    }
}

/// The offsets and types of the integers in `ty`. `None` if it has an array: a struct that is both written and
/// indexed must stay in memory.
fn integers_beside_floats(layout: Layout, ty: Type, start: u64) -> Option<Vec<(u64, Type)>> {
    if ty.is_struct() {
        let of_field = |(field, index)| integers_beside_floats(layout, field, start + layout.offset(ty, index));
        return Some(ty.fields().into_iter().zip(0..).map(of_field).collect::<Option<Vec<_>>>()?.concat());
    }
    (!ty.is_array())
        .then(|| Vec::from_iter((ty.scalar().is_int() && ty.scalar().bits() <= u64::BITS).then_some((start, ty))))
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
    if !variant.image_formats.is_empty() && !Primitive::ImageFormat.calls(module).is_empty() {
        inline_format_queries(module, kernel)?;
    }
    let params = kernel.params();
    for call in Primitive::ImageFormat.calls(module) {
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
    let (mut askers, mut calls) = (HashSet::from([kernel]), Primitive::ImageFormat.calls(module));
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
