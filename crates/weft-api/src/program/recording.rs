//! Recording commands into a command buffer.

use std::sync::Arc;

use weft_runtime::cl::*;
use weft_runtime::memory::{Mem, Migration, Operation, Size};
use weft_runtime::program::{CommandBuffer, Dispatch, Kernel, UPDATABLE_FIELDS};
use weft_runtime::{Queue, Result, ensure, fail};

use super::command_buffer::fixed_groups;
use super::launch::grid;
use crate::ffi::{Handle, HostMemory, In, Out, Properties};
use crate::memory::operations;

entry_points! {
    ; extensions
    clCommandNDRangeKernelKHR => nd_range,
    clCommandBarrierWithWaitListKHR => barrier,
    clCommandCopyBufferKHR => copy_buffer,
    clCommandCopyBufferRectKHR => copy_buffer_rect,
    clCommandCopyBufferToImageKHR => copy_buffer_to_image,
    clCommandCopyImageKHR => copy_image,
    clCommandCopyImageToBufferKHR => copy_image_to_buffer,
    clCommandFillBufferKHR => fill_buffer,
    clCommandFillImageKHR => fill_image,
    clCommandSVMMemcpyKHR => copy_svm,
    clCommandSVMMemFillKHR => fill_svm,
}

/// The buffer, if a command with these arguments may be recorded into it.
fn open(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    wait_count: u32,
    wait_list: In<cl_sync_point_khr>,
) -> Result<Arc<CommandBuffer>> {
    let buffer = buffer.get()?;
    crate::reserve::check()?;
    ensure!(queue.is_null(), CL_INVALID_COMMAND_QUEUE, "command_queue must be null");
    buffer.check_recording(wait_list.list(
        wait_count,
        "sync_point_wait_list",
        CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
    )?)?;
    Ok(buffer)
}

fn nd_range(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: In<cl_command_properties_khr>,
    kernel: Handle<Kernel>,
    dimensions: u32,
    offset: In<u64>,
    global: In<u64>,
    local: In<u64>,
    wait_count: u32,
    wait_list: In<cl_sync_point_khr>,
    sync_point: Out<cl_sync_point_khr>,
    handle: Out<Handle<Dispatch>>,
) -> Result<()> {
    let buffer = open(buffer, queue, wait_count, wait_list)?;
    let properties = Properties::read(properties, CL_INVALID_VALUE)?;
    let (mut updatable, mut fixed) = (UPDATABLE_FIELDS, buffer.options.fixed_groups);
    for (name, value) in properties.pairs() {
        match name {
            CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR => updatable = value,
            CL_MUTABLE_DISPATCH_ASSERTS_KHR => fixed |= fixed_groups(value)?,
            _ => fail!(CL_INVALID_VALUE, "{name:#x} is not a property of a kernel command"),
        }
    }
    ensure!(updatable & !UPDATABLE_FIELDS == 0, CL_INVALID_VALUE, "updatable fields {updatable:#x} have unknown bits");
    ensure!(!(fixed && local.is_null()), CL_INVALID_VALUE, "an assertion on work-groups needs a local_work_size");
    let (kernel, grid) = (kernel.get()?, grid(dimensions, offset, global, local)?);
    let (point, dispatch) = buffer.record_launch(kernel, grid, updatable, properties.into_list())?;
    sync_point.write(point);
    handle.write(Handle::of(&dispatch));
    Ok(())
}

/// Declares entry points from the parameters that set each apart, and the operation that those describe.
macro_rules! commands {
    ($(fn $name:ident($queue:pat, $($parameter:ident: $type:ty),* $(,)?) $operation:block)*) => {$(
        fn $name(
            buffer: Handle<CommandBuffer>,
            queue: Handle<Queue>,
            properties: In<cl_command_properties_khr>,
            $($parameter: $type,)*
            wait_count: u32,
            wait_list: In<cl_sync_point_khr>,
            sync_point: Out<cl_sync_point_khr>,
            handle: Out<Handle<Dispatch>>,
        ) -> Result<()> {
            let buffer = open(buffer, queue, wait_count, wait_list)?;
            ensure!(properties.read().unwrap_or(0) == 0, CL_INVALID_VALUE, "this command has no properties");
            ensure!(handle.is_null(), CL_INVALID_VALUE, "mutable_handle must be null for this command");
            let $queue = buffer.queue();
            let operation: Result<Operation> = $operation;
            let operation = operation?;
            operation.reserve(buffer.queue().device())?;
            sync_point.write(buffer.record(Arc::new(operation))?);
            Ok(())
        }
    )*};
}

commands! {
    fn barrier(_,) {
        // The order of recording is the order of running.
        Ok(Operation::migrate(Vec::new(), Migration::new(0)?))
    }

    fn copy_buffer(queue, from: Handle<Mem>, to: Handle<Mem>, from_offset: usize, to_offset: usize, size: usize) {
        operations::copy_buffer(queue, (from, from_offset), (to, to_offset), size)
    }

    fn copy_buffer_rect(
        queue, from: Handle<Mem>, to: Handle<Mem>, from_origin: In<Size>, to_origin: In<Size>, region: In<Size>,
        from_row: usize, from_slice: usize, to_row: usize, to_slice: usize,
    ) {
        let (from, to) = ((from, from_origin, from_row, from_slice), (to, to_origin, to_row, to_slice));
        operations::copy_buffer_rect(queue, from, to, region)
    }

    fn copy_buffer_to_image(
        queue, from: Handle<Mem>, to: Handle<Mem>, offset: usize, origin: In<usize>, region: In<Size>,
    ) {
        operations::copy_buffer_to_image(queue, (from, offset), (to, origin), region)
    }

    fn copy_image(
        queue, from: Handle<Mem>, to: Handle<Mem>, from_origin: In<usize>, to_origin: In<usize>, region: In<Size>,
    ) {
        operations::copy_image(queue, (from, from_origin), (to, to_origin), region)
    }

    fn copy_image_to_buffer(
        queue, from: Handle<Mem>, to: Handle<Mem>, origin: In<usize>, region: In<Size>, offset: usize,
    ) {
        operations::copy_image_to_buffer(queue, (from, origin), (to, offset), region)
    }

    fn fill_buffer(queue, to: Handle<Mem>, pattern: In<u8>, pattern_size: usize, offset: usize, size: usize) {
        operations::fill_buffer(queue, to, pattern, pattern_size, offset, size)
    }

    fn fill_image(queue, to: Handle<Mem>, colour: In<u32>, origin: In<usize>, region: In<Size>) {
        operations::fill_image(queue, (to, origin), colour, region)
    }

    fn copy_svm(queue, to: HostMemory, from: HostMemory, size: usize) {
        operations::copy_svm(queue, to, from, size)
    }

    fn fill_svm(queue, to: HostMemory, pattern: In<u8>, pattern_size: usize, size: usize) {
        operations::fill_svm(queue, to, pattern, pattern_size, size)
    }
}
