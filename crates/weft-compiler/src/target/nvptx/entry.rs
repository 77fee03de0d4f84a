//! The function that the driver launches. It unpacks the arguments and calls the kernel's body.

use std::mem::offset_of;

use weft_abi::gpu::{BlockLaunch, LOCAL_START, Launch, MAX_GROUP_SIZE};
use weft_abi::launch::LOCAL_ALIGN;
use weft_abi::program::{ArgInfo, ArgKind, KernelInfo, KernelRole};
use weft_abi::target::Variant;
use weft_llvm::names::*;
use weft_llvm::{Attribute, Builder, Module, Slot, Type, Value};

use super::geometry::{Geometry, Record, special_register};
use super::registers;
use super::spaces::{GENERIC, GLOBAL, SHARED};
use crate::portable::KERNEL_CONVENTION;

/// The widest load, and the most alignment that a parameter can rely on.
const WIDEST_LOAD: u32 = 16;
/// The variable in which local memory starts at [`LOCAL_START`].
pub const SHARED_MEMORY: &str = "weft_shared";

pub struct Entry {
    pub function: Value,
    pub geometry: Geometry,
    pub local_memory: Value,
    /// The most that a group may have.
    pub threads: u32,
}

pub fn build(module: &Module, body: Value, info: &KernelInfo, variant: &Variant) -> Entry {
    let shared = module.add_variable(SHARED_MEMORY, Type::i8().array(0), SHARED).set_alignment(LOCAL_ALIGN as u32);
    let local_memory = shared.const_gep(Type::i8(), &[Value::i64(LOCAL_START.into())]);
    let is_block = info.role == KernelRole::Block;
    let function = if is_block { declare_block(module, info) } else { declare(module, body, info, variant) };
    function.set_calling_convention(KERNEL_CONVENTION);
    for name in ["convergent", "nounwind"] {
        function.add_attribute(Slot::Function, Attribute::flag(name));
    }
    if info.flush_denormals {
        function
            .add_attribute(Slot::Function, Attribute::string("denormal-fp-math-f32", "preserve-sign,preserve-sign"));
    }
    let threads = limit_threads(function, info, variant);
    registers::follow_option(function, body, threads);

    let build = Builder::at_end(function.append_block("start"));
    let (geometry, slots) = if is_block {
        enter_block(&build, function, info)
    } else {
        (Geometry::of_grid(&build, Record(function.param(0)), info, variant), function.params()[1..].to_vec())
    };
    let unpack = |(index, (arg, slot))| unpack(&build, body, index, arg, slot, local_memory);
    let args: Vec<_> = (0..).zip(info.args.iter().zip(slots)).map(unpack).collect();
    body.set_calling_convention(0);
    build.call(body, &args);
    build.ret(None);

    Entry { function, geometry, local_memory, threads }
}

fn is_buffer(arg: &ArgInfo) -> bool {
    matches!(arg.kind, ArgKind::Global | ArgKind::Constant)
}

/// PTX allows few characters in a name, and reserves some names.
fn symbol(info: &KernelInfo) -> String {
    format!("weft_{}", info.name.replace(|character: char| !character.is_ascii_alphanumeric(), "_"))
}

fn slot_type(arg: &ArgInfo) -> Type {
    match arg.kind {
        ArgKind::Value => Type::ptr(GENERIC),
        ArgKind::Global | ArgKind::Constant | ArgKind::Image(..) | ArgKind::Pipe(_) => Type::ptr(GLOBAL),
        ArgKind::Local | ArgKind::Sampler | ArgKind::Queue => Type::i64(),
    }
}

fn value_align(arg: &ArgInfo) -> u32 {
    1 << (arg.size | WIDEST_LOAD).trailing_zeros()
}

fn declare(module: &Module, body: Value, info: &KernelInfo, variant: &Variant) -> Value {
    let params: Vec<_> = [Type::ptr(GENERIC)].into_iter().chain(info.args.iter().map(slot_type)).collect();
    let function = module.add_function(&symbol(info), Type::function(Type::void(), &params));
    let by_value = |index, size: u64, align: u32| {
        function.add_attribute(Slot::Param(index), Attribute::typed("byval", Type::i8().array(size.max(1))));
        function.add_attribute(Slot::Param(index), Attribute::number("align", align.into()));
    };
    by_value(0, size_of::<Launch>() as u64, 8);
    for (index, arg) in (1..).zip(&info.args) {
        if arg.kind == ArgKind::Value {
            by_value(index, arg.size.into(), value_align(arg));
        } else if is_buffer(arg) && variant.aligned_buffers {
            function.add_attribute(Slot::Param(index), Attribute::number("align", WIDEST_LOAD.into()));
        }
        // On the entry's own parameter, this lets a buffer that is only read use the non-coherent cache.
        if slot_type(arg) == Type::ptr(GLOBAL) && body.has_attribute(Slot::Param(index - 1), "noalias") {
            function.add_attribute(Slot::Param(index), Attribute::flag("noalias"));
        }
    }
    function
}

fn declare_block(module: &Module, info: &KernelInfo) -> Value {
    module.add_function(&symbol(info), Type::function(Type::void(), &[Type::ptr(GLOBAL)]))
}

/// The assembler shares out the registers by this limit. Without a known size, every group size must fit.
fn limit_threads(function: Value, info: &KernelInfo, variant: &Variant) -> u32 {
    let size = variant.local_size.or(info.required_local_size);
    let (name, value) = match size {
        Some([x, y, z]) if variant.uniform_groups || info.uniform_groups => ("nvvm.reqntid", format!("{x},{y},{z}")),
        Some([x, y, z]) => ("nvvm.maxntid", format!("{x},{y},{z}")),
        None => ("nvvm.maxntid", MAX_GROUP_SIZE.to_string()),
    };
    function.add_attribute(Slot::Function, Attribute::string(name, &value));
    size.map_or(MAX_GROUP_SIZE, |size| size.into_iter().fold(1, u32::saturating_mul))
}

/// Finds the thread's row of the table, and returns early where the row has no work for it.
fn enter_block(build: &Builder, function: Value, info: &KernelInfo) -> (Geometry, Vec<Value>) {
    let row = build.zext(special_register(build, "ctaid", 1), Type::i64());
    let row = Record(build.gep(Type::i8().array(size_of::<BlockLaunch>() as u64), function.param(0), &[row]));
    let (geometry, has_work) = Geometry::of_row(build, row);
    let (work, idle) = (function.append_block("work"), function.append_block("idle"));
    build.cond_br(has_work, work, idle);
    Builder::at_end(idle).ret(None);
    build.seek_end(work);
    let args = Record(row.load(build, Type::ptr(GLOBAL), offset_of!(BlockLaunch, args)));
    (geometry, info.args.iter().map(|arg| args.load(build, slot_type(arg), arg.offset as usize)).collect())
}

/// From a slot to the value that the body takes.
fn unpack(build: &Builder, body: Value, index: u32, arg: &ArgInfo, slot: Value, local_memory: Value) -> Value {
    let ty = body.param(index).ty();
    match arg.kind {
        ArgKind::Value => match body.attribute(Slot::Param(index), "byval") {
            Some(by_value) => {
                let align =
                    body.attribute(Slot::Param(index), "align").map_or(LOCAL_ALIGN as u64, Attribute::as_number);
                let copy = build.alloca(by_value.as_type()).set_alignment(value_align(arg).max(align as u32));
                build.memcpy(copy, slot, Value::i64(arg.size.into()), value_align(arg));
                copy
            }
            None => build.load(ty, slot).set_alignment(value_align(arg)),
        },
        ArgKind::Local if ty.is_ptr() => {
            build.offset(local_memory, build.and(slot, Value::i64(i64::from(i32::MAX) & -(LOCAL_ALIGN as i64))))
        }
        _ if slot.ty().is_ptr() => build.pointer_cast(slot, ty),
        _ if ty.is_ptr() => build.cast(LLVMIntToPtr, slot, ty),
        _ => build.zext(slot, ty),
    }
}
