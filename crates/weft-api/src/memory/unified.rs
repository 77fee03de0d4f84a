//! `cl_intel_unified_shared_memory`.

use std::sync::Arc;

use weft_runtime::cl::*;
use weft_runtime::memory::{Migration, Operation, SharedKind};
use weft_runtime::{Context, Device, Queue, Result, command, ensure};

use super::{Pointer, operations, submit};
use crate::enqueue::{Enqueue, EventOut, WaitList};
use crate::ffi::{Handle, HostMemory, In, InfoOut, Out, Properties};

entry_points! {
    ; extensions
    clHostMemAllocINTEL => allocate_host,
    clDeviceMemAllocINTEL => allocate_device,
    clSharedMemAllocINTEL => allocate_shared,
    clMemFreeINTEL => free,
    clMemBlockingFreeINTEL => blocking_free,
    clGetMemAllocInfoINTEL => get_info,
    clEnqueueMemFillINTEL => fill,
    clEnqueueMemsetINTEL => set,
    clEnqueueMemcpyINTEL => copy,
    clEnqueueMigrateMemINTEL => migrate,
    clEnqueueMemAdviseINTEL => advise,
}

type PropertyList = In<cl_mem_properties_intel>;

fn allocate_host(
    context: Handle<Context>,
    properties: PropertyList,
    size: usize,
    alignment: cl_uint,
) -> Result<Pointer> {
    allocate(&*context.get()?, CL_MEM_TYPE_HOST_INTEL, None, properties, size, alignment)
}

fn allocate_device(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: PropertyList,
    size: usize,
    alignment: cl_uint,
) -> Result<Pointer> {
    allocate(&*context.get()?, CL_MEM_TYPE_DEVICE_INTEL, Some(device.get()?), properties, size, alignment)
}

fn allocate_shared(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: PropertyList,
    size: usize,
    alignment: cl_uint,
) -> Result<Pointer> {
    allocate(&*context.get()?, CL_MEM_TYPE_SHARED_INTEL, device.optional()?, properties, size, alignment)
}

fn allocate(
    context: &Context,
    memory_type: cl_unified_shared_memory_type_intel,
    device: Option<Arc<Device>>,
    properties: PropertyList,
    size: usize,
    alignment: cl_uint,
) -> Result<Pointer> {
    crate::reserve::check()?;
    let mut flags = 0;
    for (name, value) in Properties::read(properties, CL_INVALID_PROPERTY)?.pairs() {
        ensure!(name == CL_MEM_ALLOC_FLAGS_INTEL, CL_INVALID_PROPERTY, "{name:#x} is not a property of allocations");
        flags = value;
    }
    Ok(context.allocate_unified(memory_type, device, flags, size, alignment as usize)? as Pointer)
}

fn free(context: Handle<Context>, pointer: Pointer) -> Result<()> {
    context.get()?.shared_memory.free(pointer as usize)
}

fn blocking_free(context: Handle<Context>, pointer: Pointer) -> Result<()> {
    context.get()?.free_shared_when_unused(pointer as usize)
}

fn get_info(
    context: Handle<Context>,
    pointer: Pointer,
    name: cl_mem_info_intel,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> Result<()> {
    let found = context.get()?.shared_memory.find(pointer as usize).map(|found| (found.range, found.kind));
    let (range, memory_type, device, flags) = match found {
        Some((range, SharedKind::Unified { memory_type, device, flags })) => (range, memory_type, device, flags),
        _ => (0..0, CL_MEM_TYPE_UNKNOWN_INTEL, None, 0),
    };
    // The one constant is both a property and a query.
    const ALLOC_FLAGS: cl_mem_info_intel = CL_MEM_ALLOC_FLAGS_INTEL as _;
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_MEM_ALLOC_TYPE_INTEL: cl_unified_shared_memory_type_intel = memory_type,
        CL_MEM_ALLOC_BASE_PTR_INTEL: Pointer = range.start as Pointer,
        CL_MEM_ALLOC_SIZE_INTEL: usize = range.len(),
        CL_MEM_ALLOC_DEVICE_INTEL: Handle<Device> = Handle::or_null(device.as_ref()),
        ALLOC_FLAGS: cl_mem_alloc_flags_intel = flags,
    })
}

fn fill(
    queue: Handle<Queue>,
    dst_ptr: HostMemory,
    pattern: In<u8>,
    pattern_size: usize,
    size: usize,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    let operation = operations::fill_svm(&enqueue.queue, dst_ptr, pattern, pattern_size, size)?;
    submit(enqueue, CL_COMMAND_MEMFILL_INTEL, operation)
}

/// From the extension's drafts, which libraries still ask for.
fn set(
    queue: Handle<Queue>,
    dst_ptr: HostMemory,
    byte: cl_int,
    size: usize,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    let to = dst_ptr.required("dst_ptr")?;
    let operation = Operation::fill_shared(enqueue.queue.context(), to, &[byte as u8], size)?;
    submit(enqueue, CL_COMMAND_MEMFILL_INTEL, operation)
}

fn copy(
    queue: Handle<Queue>,
    blocking: cl_bool,
    dst_ptr: HostMemory,
    src_ptr: HostMemory,
    size: usize,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
    let operation = operations::copy_svm(&enqueue.queue, dst_ptr, src_ptr, size)?;
    submit(enqueue, CL_COMMAND_MEMCPY_INTEL, operation)
}

fn migrate(
    queue: Handle<Queue>,
    pointer: Pointer,
    size: usize,
    flags: cl_mem_migration_flags,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    let to_host = Migration::new(flags)?.to_host;
    let operation = Operation::prefetch_shared(enqueue.queue.context(), pointer as usize, size, to_host);
    submit(enqueue, CL_COMMAND_MIGRATEMEM_INTEL, operation)
}

fn advise(
    queue: Handle<Queue>,
    _pointer: Pointer,
    _size: usize,
    advice: cl_uint,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    ensure!(advice == 0, CL_INVALID_VALUE, "advice is {advice:#x}, but the extension defines none");
    enqueue.submit(CL_COMMAND_MEMADVISE_INTEL, command::nothing())
}
