//! The life of a command buffer.

use std::sync::Arc;

use weft_runtime::cl::*;
use weft_runtime::object::Object;
use weft_runtime::program::{CommandBuffer, CommandBufferOptions};
use weft_runtime::{Context, Queue, Result, ensure, fail};

use crate::enqueue::{Enqueue, EventOut, WaitList, host_queue};
use crate::ffi::{Handle, In, InfoOut, Out, Properties};

entry_points! {
    ; extensions
    clCreateCommandBufferKHR => create,
    clRetainCommandBufferKHR => Handle::<CommandBuffer>::retain,
    clReleaseCommandBufferKHR => Handle::<CommandBuffer>::release,
    clFinalizeCommandBufferKHR => finalize,
    clEnqueueCommandBufferKHR => enqueue,
    clGetCommandBufferInfoKHR => info,
}

/// As in Khronos's header; `opencl-sys` 0.6 has a wrong digit in it.
const CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR: cl_command_buffer_properties_khr = 0x12B7;

fn create(count: u32, queues: In<Handle<Queue>>, properties: In<u64>) -> Result<Arc<CommandBuffer>> {
    ensure!(count == 1, CL_INVALID_VALUE, "num_queues is {count}, but a command buffer has one queue");
    let queue = host_queue(queues.required("queues")?)?;
    let properties = Properties::read(properties, CL_INVALID_VALUE)?;
    let mut options = CommandBufferOptions::default();
    for (name, value) in properties.pairs() {
        match name {
            CL_COMMAND_BUFFER_FLAGS_KHR => {
                let known = CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR;
                let of_other_extensions = known | CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR;
                ensure!(value & !of_other_extensions == 0, CL_INVALID_VALUE, "flags {value:#x} have unknown bits");
                ensure!(value & !known == 0, CL_INVALID_PROPERTY, "the device has no device-side synchronisation");
                options.mutable = value & CL_COMMAND_BUFFER_MUTABLE_KHR != 0;
            }
            CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR => options.fixed_groups = fixed_groups(value)?,
            _ => fail!(CL_INVALID_VALUE, "{name:#x} is not a property of a command buffer"),
        }
    }
    Ok(CommandBuffer::new(queue, CommandBufferOptions { list: properties.into_list(), ..options }))
}

/// Whether `asserts` promise that updates add no work-groups.
pub(super) fn fixed_groups(asserts: cl_mutable_dispatch_asserts_khr) -> Result<bool> {
    let known = asserts & !CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR == 0;
    ensure!(known, CL_INVALID_VALUE, "asserts {asserts:#x} have unknown bits");
    Ok(asserts != 0)
}

fn finalize(buffer: Handle<CommandBuffer>) -> Result<()> {
    buffer.get()?.finalize()
}

fn enqueue(
    count: u32,
    queues: In<Handle<Queue>>,
    buffer: Handle<CommandBuffer>,
    wait_count: u32,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let buffer = buffer.get()?;
    let queue = match queues.list(count, "queues", CL_INVALID_VALUE)? {
        [] => buffer.queue().clone(),
        &[queue] => host_queue(queue)?,
        _ => fail!(CL_INVALID_VALUE, "num_queues is {count}, but the command buffer has one queue"),
    };
    let submission = buffer.submission(&queue)?;
    Enqueue::on(queue, wait_count, wait_list, event)?
        .submit_on_memory(CL_COMMAND_COMMAND_BUFFER_KHR, Box::new(submission))
}

fn info(buffer: Handle<CommandBuffer>, name: u32, size: usize, value: Out<u8>, size_ret: Out<usize>) -> Result<()> {
    let buffer = buffer.get()?;
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR: cl_uint = 1,
        CL_COMMAND_BUFFER_QUEUES_KHR: [&Arc<Queue>; 1] = [buffer.queue()],
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR: cl_uint = buffer.header().references(),
        CL_COMMAND_BUFFER_STATE_KHR: cl_command_buffer_state_khr = buffer.status(),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR: &[cl_command_buffer_properties_khr] = &buffer.options.list,
        CL_COMMAND_BUFFER_CONTEXT_KHR: &Arc<Context> = buffer.queue().context(),
    })
}
