//! Turns Clang's calls for `enqueue_kernel` and the kernel queries into those of `enqueue.h`.
//!
//! Afterwards a block is only a number. A parent is therefore compiled without its children, and a block that
//! enqueues itself is not recursive.

use std::collections::HashMap;

use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Slot, Type, Value, space};

use super::primitive::{self, calls_of};
use crate::portable;
use crate::{Error, Result};

pub const ENQUEUE: &str = "__weft_enqueue";
pub const QUERY_PREFIX: &str = "__weft_block_";

/// Clang's names, and whether each takes events.
const ENQUEUES: [(&str, bool); 4] = [
    ("__enqueue_kernel_basic", false),
    ("__enqueue_kernel_varargs", false),
    ("__enqueue_kernel_basic_events", true),
    ("__enqueue_kernel_events_varargs", true),
];

/// Clang's names and ours. The arguments are a range for some, then the kernel and the literal.
const QUERIES: [(&str, &str); 4] = [
    ("__get_kernel_work_group_size_impl", "work_group_size"),
    ("__get_kernel_preferred_work_group_size_multiple_impl", "preferred_multiple"),
    ("__get_kernel_max_sub_group_size_for_ndrange_impl", "max_sub_group_size"),
    ("__get_kernel_sub_group_count_for_ndrange_impl", "sub_group_count"),
];

pub fn is_lowered(name: &str) -> bool {
    ENQUEUES.iter().any(|row| row.0 == name) || QUERIES.iter().any(|row| row.0 == name)
}

/// The kernel index in a lowered call.
pub fn block_of(call: Value) -> Option<u32> {
    let (name, args) = (call.callee()?.name(), call.args());
    let block = if name == ENQUEUE { args.get(6) } else { args.last().filter(|_| name.starts_with(QUERY_PREFIX)) };
    Some(block?.as_uint()? as u32)
}

/// Gives the kernels of the blocks, whose indices start at `first_index`.
pub fn lower(module: &Module, first_index: u32) -> Result<Vec<Value>> {
    let mut blocks = Blocks { module, first_index, kernels: Vec::new(), indices: HashMap::new() };
    let malformed = |name| Error::Program(format!("a call of '{name}' names no block"));
    for (name, has_events) in ENQUEUES {
        for call in calls_of(module, name) {
            blocks.lower_enqueue(call, has_events).ok_or_else(|| malformed(name))?;
        }
    }
    for (name, query) in QUERIES {
        for call in calls_of(module, name) {
            blocks.lower_query(call, query).ok_or_else(|| malformed(name))?;
        }
    }
    // Literals hold their function's address, which nothing reads: every call of a block is direct.
    for function in module.functions() {
        for cast in function.users().into_iter().filter(|user| user.is_const_expr()) {
            cast.replace_uses(cast.ty().zero());
        }
    }
    Ok(blocks.kernels)
}

struct Blocks<'a> {
    module: &'a Module,
    first_index: u32,
    kernels: Vec<Value>,
    /// By Clang's kernel.
    indices: HashMap<Value, u32>,
}

impl Blocks<'_> {
    fn lower_enqueue(&mut self, call: Value, has_events: bool) -> Option<()> {
        let (args, build, generic) = (call.args(), Builder::before(call), Type::ptr(space::GENERIC));
        let (&[queue, flags, range], rest) = args.split_first_chunk()?;
        let no_events = [Value::i32(0), generic.zero(), generic.zero()];
        let (&[wait_count, wait_list, event], rest) =
            if has_events { rest.split_first_chunk()? } else { (&no_events, rest) };
        let (&[kernel, literal], rest) = rest.split_first_chunk()?;
        let &[local_count, local_sizes] = rest.first_chunk().unwrap_or(&[Value::i32(0), generic.zero()]);

        let [range, wait_list, event, literal, local_sizes] =
            [range, wait_list, event, literal, local_sizes].map(|pointer| build.pointer_cast(pointer, generic));
        let (block, size) = (self.index(kernel)?, build.load(Type::i32(), literal));
        let args = [queue, flags, range, wait_count, wait_list, event, block, literal, size, local_count, local_sizes];
        call.replace_and_erase(primitive::call(self.module, &build, ENQUEUE, call.ty(), &args));
        Some(())
    }

    fn lower_query(&mut self, call: Value, query: &str) -> Option<()> {
        let (args, build) = (call.args(), Builder::before(call));
        let (range, &[kernel, _literal]) = args.split_last_chunk()?;
        let mut args: Vec<_> = range.iter().map(|&r| build.pointer_cast(r, Type::ptr(space::GENERIC))).collect();
        args.push(self.index(kernel)?);
        let name = format!("{QUERY_PREFIX}{query}");
        call.replace_and_erase(primitive::call(self.module, &build, &name, call.ty(), &args));
        Some(())
    }

    fn index(&mut self, address: Value) -> Option<Value> {
        let original = if address.opcode() == Some(LLVMAddrSpaceCast) { address.operand(0) } else { address };
        if !original.is_function() || !portable::is_kernel(original) || original.params().is_empty() {
            return None;
        }
        let index = *self.indices.entry(original).or_insert_with(|| {
            self.kernels.push(with_global_literal(self.module, original));
            self.first_index + self.kernels.len() as u32 - 1
        });
        Some(Value::i32(index as i32))
    }
}

/// A kernel that takes the literal as a `global` pointer, as any kernel takes a buffer.
fn with_global_literal(module: &Module, original: Value) -> Value {
    let name = original.name();
    original.set_name(&format!("{name}.generic"));
    let mut params = original.value_type().params();
    let literal_type = std::mem::replace(&mut params[0], Type::ptr(space::GLOBAL));
    let kernel = module.add_function(&name, Type::function(Type::void(), &params));
    kernel.copy_attributes(Slot::Function, original, Slot::Function);

    let build = Builder::at_end(kernel.append_block(""));
    let mut args = kernel.params();
    args[0] = build.pointer_cast(args[0], literal_type);
    build.call(original, &args);
    build.ret(None);
    kernel
}
