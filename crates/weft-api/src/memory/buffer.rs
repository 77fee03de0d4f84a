//! Buffers and the commands on them.

use std::sync::Arc;

use weft_runtime::cl::*;
use weft_runtime::memory::{MapFlags, Mem, MemFlags, Operation, Size};
use weft_runtime::{Context, Queue, Result, ensure};

use super::operations::{self, window};
use super::{Pointer, creation, object_for, submit, submit_map};
use crate::enqueue::{Enqueue, EventOut, WaitList};
use crate::ffi::{Handle, HostMemory, In};

entry_points! {
    clCreateBuffer => create_buffer,
    clCreateBufferWithProperties => create_buffer_with_properties,
    clCreateSubBuffer => create_sub_buffer,
    clEnqueueReadBuffer => read,
    clEnqueueWriteBuffer => write,
    clEnqueueReadBufferRect => read_rect,
    clEnqueueWriteBufferRect => write_rect,
    clEnqueueCopyBuffer => copy,
    clEnqueueCopyBufferRect => copy_rect,
    clEnqueueFillBuffer => fill,
    clEnqueueMapBuffer => map,
}

fn create_buffer(context: Handle<Context>, flags: cl_mem_flags, size: usize, host_ptr: Pointer) -> Result<Arc<Mem>> {
    create_buffer_with_properties(context, In::NULL, flags, size, host_ptr)
}

fn create_buffer_with_properties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host_ptr: Pointer,
) -> Result<Arc<Mem>> {
    let creation = creation(context, properties, &[CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT], flags, host_ptr)?;
    // SAFETY: the specification makes the application keep `host_ptr` valid.
    unsafe { Mem::buffer(creation, size) }
}

fn create_sub_buffer(
    buffer: Handle<Mem>,
    flags: cl_mem_flags,
    create_type: cl_buffer_create_type,
    create_info: In<[usize; 2]>,
) -> Result<Arc<Mem>> {
    let buffer = buffer.get()?;
    ensure!(
        create_type == CL_BUFFER_CREATE_TYPE_REGION,
        CL_INVALID_VALUE,
        "buffer_create_type is not CL_BUFFER_CREATE_TYPE_REGION"
    );
    let [origin, size] = create_info.required("buffer_create_info")?;
    buffer.sub_buffer(MemFlags::new(flags)?, origin, size).map(Arc::new)
}

fn read(
    queue: Handle<Queue>,
    buffer: Handle<Mem>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    ptr: HostMemory,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
    let operation = Operation::read_buffer(&object_for(&enqueue.queue, buffer)?, offset, size, ptr.required("ptr")?)?;
    submit(enqueue, CL_COMMAND_READ_BUFFER, operation)
}

fn read_rect(
    queue: Handle<Queue>,
    buffer: Handle<Mem>,
    blocking: cl_bool,
    buffer_origin: In<Size>,
    host_origin: In<Size>,
    region: In<Size>,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    ptr: HostMemory,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
    let buffer = object_for(&enqueue.queue, buffer)?;
    let part = window(buffer_origin, buffer_row_pitch, buffer_slice_pitch, "buffer_origin")?;
    let host = window(host_origin, host_row_pitch, host_slice_pitch, "host_origin")?;
    let operation = Operation::read_buffer_rect(&buffer, part, host, region.required("region")?, ptr.required("ptr")?)?;
    submit(enqueue, CL_COMMAND_READ_BUFFER_RECT, operation)
}

fn write(
    queue: Handle<Queue>,
    buffer: Handle<Mem>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    ptr: HostMemory,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
    let operation = Operation::write_buffer(&object_for(&enqueue.queue, buffer)?, offset, size, ptr.required("ptr")?)?;
    submit(enqueue, CL_COMMAND_WRITE_BUFFER, operation)
}

fn write_rect(
    queue: Handle<Queue>,
    buffer: Handle<Mem>,
    blocking: cl_bool,
    buffer_origin: In<Size>,
    host_origin: In<Size>,
    region: In<Size>,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    ptr: HostMemory,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
    let buffer = object_for(&enqueue.queue, buffer)?;
    let part = window(buffer_origin, buffer_row_pitch, buffer_slice_pitch, "buffer_origin")?;
    let host = window(host_origin, host_row_pitch, host_slice_pitch, "host_origin")?;
    let operation =
        Operation::write_buffer_rect(&buffer, part, host, region.required("region")?, ptr.required("ptr")?)?;
    submit(enqueue, CL_COMMAND_WRITE_BUFFER_RECT, operation)
}

fn copy(
    queue: Handle<Queue>,
    src: Handle<Mem>,
    dst: Handle<Mem>,
    src_offset: usize,
    dst_offset: usize,
    size: usize,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    let operation = operations::copy_buffer(&enqueue.queue, (src, src_offset), (dst, dst_offset), size)?;
    submit(enqueue, CL_COMMAND_COPY_BUFFER, operation)
}

fn copy_rect(
    queue: Handle<Queue>,
    src: Handle<Mem>,
    dst: Handle<Mem>,
    src_origin: In<Size>,
    dst_origin: In<Size>,
    region: In<Size>,
    src_row_pitch: usize,
    src_slice_pitch: usize,
    dst_row_pitch: usize,
    dst_slice_pitch: usize,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    let from = (src, src_origin, src_row_pitch, src_slice_pitch);
    let to = (dst, dst_origin, dst_row_pitch, dst_slice_pitch);
    let operation = operations::copy_buffer_rect(&enqueue.queue, from, to, region)?;
    submit(enqueue, CL_COMMAND_COPY_BUFFER_RECT, operation)
}

fn fill(
    queue: Handle<Queue>,
    buffer: Handle<Mem>,
    pattern: In<u8>,
    pattern_size: usize,
    offset: usize,
    size: usize,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    let operation = operations::fill_buffer(&enqueue.queue, buffer, pattern, pattern_size, offset, size)?;
    submit(enqueue, CL_COMMAND_FILL_BUFFER, operation)
}

fn map(
    queue: Handle<Queue>,
    buffer: Handle<Mem>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<Pointer> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
    let buffer = object_for(&enqueue.queue, buffer)?;
    let mapped = buffer.map_buffer(offset, size, MapFlags::new(flags)?)?;
    submit_map(enqueue, CL_COMMAND_MAP_BUFFER, &buffer, mapped)
}
