//! The `__weft_*` primitives of `weft.h`, on a warp.

use std::collections::HashSet;
use std::mem::offset_of;

use weft_abi::gpu::{Launch, WARP_SIZE};
use weft_llvm::names::*;
use weft_llvm::{Attribute, Builder, Module, Slot, Type, Value};

use super::entry::Entry;
use super::spaces::SHARED;
use crate::{Error, Result};

const PREFIX: &str = "__weft_";
/// A word for each sub-group.
const GROUP_SCRATCH: u64 = 8 * (weft_abi::gpu::MAX_GROUP_SIZE / WARP_SIZE) as u64;

fn undefined_functions(module: &Module) -> impl Iterator<Item = Value> {
    module.functions().into_iter().filter(|function| function.is_declaration() && !function.is_intrinsic())
}

/// Only the entry function sees the launch, so whatever reaches a primitive must end up in it. Other functions stay
/// calls if they ask to.
pub fn request_inlining(module: &Module, body: Value) {
    let mut reaching = HashSet::from([body]);
    let mut callees: Vec<_> = undefined_functions(module).collect();
    while let Some(callee) = callees.pop() {
        callees.extend(callee.calls().into_iter().map(Value::function).filter(|caller| reaching.insert(*caller)));
    }
    let entries: Vec<_> = body.calls().into_iter().map(Value::function).collect();
    for function in module.functions().into_iter().filter(|f| !f.is_declaration() && !entries.contains(f)) {
        function.set_linkage(LLVMInternalLinkage);
        if reaching.contains(&function) || !function.has_attribute(Slot::Function, "noinline") {
            function.remove_attribute(Slot::Function, "noinline");
            function.add_attribute(Slot::Function, Attribute::flag("alwaysinline"));
            function.calls().into_iter().for_each(|call| call.remove_attribute(Slot::Function, "noinline"));
        }
    }
}

pub fn lower(module: &Module, entry: &Entry) -> Result<()> {
    for function in undefined_functions(module) {
        let name = function.name();
        for call in function.calls() {
            let build = Builder::before(call);
            let primitive = name.strip_prefix(PREFIX).unwrap_or_default();
            let value = match on_warp(module, &build, primitive, call) {
                Some(value) => value,
                // After inlining, this is a function that only a block literal names, and that nothing calls.
                None if call.function() != entry.function && !primitive.is_empty() => call.ty().zero(),
                None => of_launch(&build, entry, primitive, call)
                    .ok_or_else(|| Error::Program(format!("the GPU has no function `{name}`")))?,
            };
            if call.ty().is_void() {
                call.erase();
            } else if call.ty().is_ptr() {
                call.replace_and_erase(build.pointer_cast(value, call.ty()));
            } else {
                call.replace_and_erase(build.zext(value, call.ty()));
            }
        }
    }
    Ok(())
}

/// The primitives that need nothing but the card.
fn on_warp(module: &Module, build: &Builder, name: &str, call: Value) -> Option<Value> {
    let nvvm = |name: &str, args: &[Value]| build.intrinsic(&format!("llvm.nvvm.{name}"), &[], args);
    let arg = |index| call.operand(index);
    Some(match name {
        "barrier" => nvvm("barrier.cta.sync.aligned.all", &[Value::i32(0)]),
        // Lanes that have ended, or that a short warp lacks, are not waited for.
        "sub_group_barrier" | "converge" => nvvm("bar.warp.sync", &[Value::i32(-1)]),
        "lanes" => Value::i32(WARP_SIZE as i32),
        "lane" => nvvm("read.ptx.sreg.laneid", &[]),
        "ballot" => nvvm("vote.ballot.sync", &[nvvm("activemask", &[]), arg(0)]),
        "shuffle" => nvvm("shfl.sync.idx.i32", &[nvvm("activemask", &[]), arg(0), arg(1), Value::i32(31)]),
        "is_local" => nvvm("isspacep.shared", &[arg(0)]),
        "is_private" => nvvm("isspacep.local", &[arg(0)]),
        "group_scratch" => group_scratch(module),
        "has_fma" => Value::bool(true),
        "has_avx512" => Value::bool(false),
        // Instructions of x86, which the line above makes unreachable.
        _ if name.starts_with("each_") => call.ty().poison(),
        "any" => arg(0),
        "clock" => nvvm("read.ptx.sreg.globaltimer", &[]),
        _ => return None,
    })
}

fn of_launch(build: &Builder, entry: &Entry, name: &str, call: Value) -> Option<Value> {
    let geometry = &entry.geometry;
    let field = |offset| geometry.record.load(build, call.ty(), offset);
    let by_dimension = |[x, y, z]: [Value; 3]| {
        let is = |dim| build.icmp(LLVMIntEQ, call.operand(0), Value::i32(dim));
        build.select(is(0), x, build.select(is(1), y, z))
    };
    Some(match name {
        "work_dim" => field(offset_of!(Launch, range.work_dim)),
        "global_id" => by_dimension(geometry.global_id),
        "global_size" => by_dimension(geometry.global_size),
        "global_offset" => by_dimension(geometry.global_offset),
        "local_id" => by_dimension(geometry.local_id),
        "local_size" => by_dimension(geometry.local_size),
        "enqueued_local_size" => by_dimension(geometry.enqueued_local_size),
        "group_id" => by_dimension(geometry.group_id),
        "num_groups" => by_dimension(geometry.num_groups),
        "sub_group_id" => build.binary(LLVMUDiv, geometry.thread, Value::i32(WARP_SIZE as i32)),
        "local_memory" => entry.local_memory,
        "globals" => field(offset_of!(Launch, environment.globals)),
        "printf_buffer" => field(offset_of!(Launch, environment.printf)),
        "default_queue" => field(offset_of!(Launch, environment.default_queue)),
        "parent" => field(offset_of!(Launch, environment.parent)),
        _ => return None,
    })
}

fn group_scratch(module: &Module) -> Value {
    const NAME: &str = "weft_group_scratch";
    module.variable(NAME).unwrap_or_else(|| {
        let ty = Type::i8().array(GROUP_SCRATCH);
        let variable = module.add_variable(NAME, ty, SHARED).set_alignment(8);
        variable.set_initializer(ty.undef());
        variable.set_linkage(LLVMInternalLinkage);
        variable
    })
}
