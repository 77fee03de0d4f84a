//! Buffers, images, pipes, samplers and shared memory.

// The specification chooses the parameters.
#![allow(clippy::too_many_arguments)]

mod buffer;
mod image;
mod image_commands;
mod object;
pub mod operations;
mod pipe;
mod sampler;
mod svm;
mod unified;

use std::sync::Arc;

use weft_runtime::cl::*;
use weft_runtime::memory::{Creation, Mapped, Mem, MemFlags, Operation};
use weft_runtime::{Context, Queue, Result, ensure};

use crate::enqueue::Enqueue;
use crate::ffi::{Entry, Handle, In, Properties};

pub const TABLES: &[&[Entry]] = &[
    buffer::ENTRY_POINTS,
    image::ENTRY_POINTS,
    image_commands::ENTRY_POINTS,
    object::ENTRY_POINTS,
    pipe::ENTRY_POINTS,
    sampler::ENTRY_POINTS,
    svm::ENTRY_POINTS,
    unified::ENTRY_POINTS,
];

/// A `void *` that Weft keeps as an address.
type Pointer = *mut std::ffi::c_void;

fn address(pointer: Pointer, name: &str) -> Result<usize> {
    ensure!(!pointer.is_null(), CL_INVALID_VALUE, "{name} is null");
    Ok(pointer as usize)
}

/// A memory object of the queue's context.
fn object_for(queue: &Queue, handle: Handle<Mem>) -> Result<Arc<Mem>> {
    let mem = handle.get()?;
    queue.context().check_same(mem.context(), "the memory object")?;
    Ok(mem)
}

/// `known` lists the properties that this kind of object has, all of them `cl_bool`s.
fn creation(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    known: &[cl_mem_properties],
    flags: cl_mem_flags,
    host_ptr: Pointer,
) -> Result<Creation> {
    let context = context.get()?;
    let properties = Properties::read(properties, CL_INVALID_PROPERTY)?;
    for (name, value) in properties.pairs() {
        ensure!(known.contains(&name), CL_INVALID_PROPERTY, "{name:#x} is not a property of this kind of object");
        ensure!(value <= 1, CL_INVALID_PROPERTY, "property {name:#x} must be CL_TRUE or CL_FALSE");
    }
    let (flags, properties) = (MemFlags::new(flags)?, properties.into_list());
    Ok(Creation { context, flags, properties, host_pointer: host_ptr as usize })
}

fn submit(enqueue: Enqueue, kind: cl_command_type, operation: Operation) -> Result<()> {
    operation.reserve(enqueue.queue.device())?;
    enqueue.submit_on_memory(kind, Box::new(operation))
}

/// A call that fails leaves no mapping.
fn submit_map(enqueue: Enqueue, kind: cl_command_type, mem: &Arc<Mem>, mapped: Mapped) -> Result<Pointer> {
    let submitted = submit(enqueue, kind, mapped.operation);
    submitted.map(|()| mapped.pointer as Pointer).inspect_err(|_| drop(mem.unmap(mapped.pointer)))
}
