//! The primitives that ask about the launch or the card. [`super::sub_groups`] has those that act on a sub-group.

use std::mem::offset_of;

use weft_abi::gpu::{Launch, MAX_GROUP_SIZE};
use weft_ir::primitive::{Convergence, Shape, calls_where};
use weft_ir::{Primitive, edit};
use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Slot, Type, Value};

use super::choices::Choices;
use super::entry::Entry;
use super::spaces::SHARED;
use crate::{Error, Result};

/// The instructions of a function whose call would cost about as much as its body.
const TINY_FUNCTION: usize = 24;
/// The same for all its calls together in a hot kernel, which is worth a longer build.
const SMALL_IN_ALL: usize = 256;

pub fn nvvm(build: &Builder, name: &str, args: &[Value]) -> Value {
    build.intrinsic(&format!("llvm.nvvm.{name}"), &[], args)
}

/// Only the entry function sees the launch, so whatever reaches a primitive must end up in it. Other functions stay
/// calls if they ask to, unless they are tiny.
pub fn request_inlining(module: &Module, body: Value, is_hot: bool, choices: &mut Choices) {
    let primitives = module.functions().into_iter().filter(|&function| Primitive::declared_by(function).is_some());
    let reaching = edit::with_callers(primitives);
    let mut staying = Vec::new();
    for function in module.definitions().into_iter().filter(|&function| function != body) {
        function.set_linkage(LLVMInternalLinkage);
        let length = function.instructions().len();
        let is_small =
            length <= TINY_FUNCTION || is_hot && is_own(function) && length * function.calls().len() <= SMALL_IN_ALL;
        if function.has_attribute(Slot::Function, "noinline") && !is_small && !reaching.contains(&function) {
            staying.extend(is_own(function).then_some(function));
        } else {
            edit::force_inlining(function);
        }
    }
    if !staying.is_empty() && choices.offer() {
        staying.into_iter().for_each(edit::force_inlining);
    }
}

/// Whether a function that asks to stay a call is the program's. The rare paths of built-in functions touch no memory, and
/// say so.
fn is_own(function: Value) -> bool {
    !function.has_attribute(Slot::Function, "memory")
}

/// Before inlining, so that the code that they rule out is never copied.
pub fn fold_constants(module: &Module, sub_group_size: u32) {
    Primitive::Lanes.replace(module, |_, _| Some(Value::i32(sub_group_size as i32)));
    Primitive::HasFma.replace(module, |_, _| Some(Value::bool(true)));
    Primitive::HasAvx512.replace(module, |_, _| Some(Value::bool(false)));
    Primitive::HasHalfFma.replace(module, |_, _| Some(Value::bool(false)));
    Primitive::Any.replace(module, |_, call| Some(call.operand(0)));
}

pub fn lower_queries(module: &Module, entry: &Entry, sub_group_size: u32) -> Result<()> {
    for (call, primitive) in calls_where(module, |found| found.convergence() == Convergence::Free) {
        let build = Builder::before(call);
        let value = match of_card(module, &build, primitive, call, sub_group_size) {
            Some(value) => value,
            // After inlining, this is a function that only a block literal names, and that nothing calls.
            None if call.function() != entry.function => call.ty().zero(),
            None => of_launch(&build, entry, primitive, call, sub_group_size)
                .ok_or_else(|| Error::Internal(format!("the GPU has no primitive {primitive:?}")))?,
        };
        call.replace_and_erase(match call.ty() {
            ty if ty.is_ptr() => build.pointer_cast(value, ty),
            ty if ty.is_int() => build.zext(value, ty),
            _ => value,
        });
    }
    Ok(())
}

/// The primitives that need nothing but the card.
fn of_card(module: &Module, build: &Builder, primitive: Primitive, call: Value, sub_group_size: u32) -> Option<Value> {
    Some(match primitive {
        Primitive::Lane => build.and(nvvm(build, "read.ptx.sreg.laneid", &[]), Value::i32(sub_group_size as i32 - 1)),
        Primitive::IsLocal => nvvm(build, "isspacep.shared", &[call.operand(0)]),
        Primitive::IsPrivate => nvvm(build, "isspacep.local", &[call.operand(0)]),
        Primitive::GroupScratch => group_scratch(module, sub_group_size),
        Primitive::Clock => nvvm(build, "read.ptx.sreg.globaltimer", &[]),
        // Instructions of x86, which `HasAvx512` has made unreachable.
        _ if primitive.shape() == Shape::Elementwise => call.ty().poison(),
        _ => return None,
    })
}

fn of_launch(build: &Builder, entry: &Entry, primitive: Primitive, call: Value, sub_group_size: u32) -> Option<Value> {
    let geometry = &entry.geometry;
    let field = |offset| geometry.record.load(build, call.ty(), offset);
    let by_dimension = |values: [Value; 3]| values[weft_ir::primitive::dimension(call)];
    Some(match primitive {
        Primitive::WorkDim => field(offset_of!(Launch, range.work_dim)),
        Primitive::GlobalId => by_dimension(geometry.global_id),
        Primitive::GlobalSize => by_dimension(geometry.global_size),
        Primitive::GlobalOffset => by_dimension(geometry.global_offset),
        Primitive::LocalId => by_dimension(geometry.local_id),
        Primitive::LocalSize => by_dimension(geometry.local_size),
        Primitive::EnqueuedLocalSize => by_dimension(geometry.enqueued_local_size),
        Primitive::GroupId => by_dimension(geometry.group_id),
        Primitive::NumGroups => by_dimension(geometry.num_groups),
        Primitive::SubGroupId => build.udiv(geometry.thread, Value::i32(sub_group_size as i32)),
        Primitive::LocalMemory => entry.local_memory,
        Primitive::Globals => field(offset_of!(Launch, environment.globals)),
        Primitive::PrintfBuffer => field(offset_of!(Launch, environment.printf)),
        Primitive::DefaultQueue => field(offset_of!(Launch, environment.default_queue)),
        Primitive::Parent => field(offset_of!(Launch, environment.parent)),
        _ => return None,
    })
}

/// A word for each sub-group.
fn group_scratch(module: &Module, sub_group_size: u32) -> Value {
    const NAME: &str = "weft_group_scratch";
    module.variable(NAME).unwrap_or_else(|| {
        let ty = Type::i64().array((MAX_GROUP_SIZE / sub_group_size).into());
        let variable = module.add_variable(NAME, ty, SHARED).set_alignment(8);
        variable.set_initializer(ty.undef());
        variable.set_linkage(LLVMInternalLinkage);
        variable
    })
}
