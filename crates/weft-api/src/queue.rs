//! Command queues, markers and barriers.

use std::sync::Arc;

use weft_runtime::cl::*;
use weft_runtime::object::Object;
use weft_runtime::queue::{QueueOptions, SUPPORTED_PROPERTIES};
use weft_runtime::{Context, Device, Queue, Result, command, ensure, error, fail};

use crate::enqueue::{Enqueue, EventOut, WaitList, host_queue};
use crate::ffi::{Handle, In, InfoOut, Out, Properties};

entry_points! {
    clCreateCommandQueue => create_with_bits,
    clCreateCommandQueueWithProperties => create,
    clRetainCommandQueue => Handle::<Queue>::retain,
    clReleaseCommandQueue => release,
    clGetCommandQueueInfo => get_info,
    clSetCommandQueueProperty => set_property,
    clSetDefaultDeviceCommandQueue => set_default,
    clFlush => flush,
    clFinish => finish,
    clEnqueueMarkerWithWaitList => enqueue_marker,
    clEnqueueBarrierWithWaitList => enqueue_barrier,
    clEnqueueMarker => enqueue_plain_marker,
    clEnqueueBarrier => enqueue_plain_barrier,
    clEnqueueWaitForEvents => enqueue_wait,
    ; extensions
    clCreateCommandQueueWithPropertiesKHR => create,
}

fn create_with_bits(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: cl_command_queue_properties,
) -> Result<Arc<Queue>> {
    let (context, device) = (context.get()?, device.get()?);
    ensure!(properties & !SUPPORTED_PROPERTIES == 0, CL_INVALID_VALUE, "{properties:#x} are not a host queue's bits");
    Queue::new(context, device, QueueOptions { properties, ..QueueOptions::default() })
}

fn create(context: Handle<Context>, device: Handle<Device>, list: In<cl_queue_properties>) -> Result<Arc<Queue>> {
    let (context, device) = (context.get()?, device.get()?);
    let list = Properties::read(list, CL_INVALID_VALUE)?;
    let mut options = QueueOptions::default();
    for (name, value) in list.pairs() {
        match u32::try_from(name) {
            Ok(CL_QUEUE_PROPERTIES) => options.properties = value,
            Ok(CL_QUEUE_SIZE) => options.size = Some(value),
            _ => fail!(CL_INVALID_VALUE, "{name:#x} is not a supported queue property"),
        }
    }
    Queue::new(context, device, QueueOptions { list: list.into_list(), ..options })
}

fn release(queue: Handle<Queue>) -> Result<()> {
    queue.get()?.flush_for_release();
    queue.release()
}

fn get_info(
    queue: Handle<Queue>,
    name: cl_command_queue_info,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> Result<()> {
    let queue = queue.get()?;
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_QUEUE_CONTEXT: &Arc<Context> = queue.context(),
        CL_QUEUE_DEVICE: &Arc<Device> = queue.device(),
        CL_QUEUE_REFERENCE_COUNT: cl_uint = queue.header().references(),
        CL_QUEUE_PROPERTIES: cl_command_queue_properties = queue.properties(),
        CL_QUEUE_PROPERTIES_ARRAY: &[cl_queue_properties] = queue.property_list(),
        CL_QUEUE_SIZE: cl_uint =
            queue.size().ok_or_else(|| error!(CL_INVALID_COMMAND_QUEUE, "only an on-device queue has a size"))?,
        CL_QUEUE_DEVICE_DEFAULT: Handle<Queue> =
            Handle::or_null(queue.context().default_device_queue(queue.device()).as_ref()),
    })
}

fn set_property(
    queue: Handle<Queue>,
    properties: cl_command_queue_properties,
    enable: cl_bool,
    old: Out<cl_command_queue_properties>,
) -> Result<()> {
    old.write(host_queue(queue)?.set_properties(properties, enable != CL_FALSE)?);
    Ok(())
}

fn set_default(context: Handle<Context>, device: Handle<Device>, queue: Handle<Queue>) -> Result<()> {
    let (context, device) = (context.get()?, device.get()?);
    context.index_of(&device)?;
    ensure!(device.info().max_device_queues > 0, CL_INVALID_OPERATION, "the device has no on-device queues");
    let queue = queue.get()?;
    let belongs = Arc::ptr_eq(queue.context(), &context) && *queue.device() == device;
    ensure!(belongs, CL_INVALID_COMMAND_QUEUE, "the command queue belongs to another context or device");
    queue.make_default()
}

fn flush(queue: Handle<Queue>) -> Result<()> {
    host_queue(queue)?.flush();
    Ok(())
}

fn finish(queue: Handle<Queue>) -> Result<()> {
    host_queue(queue)?.finish()
}

fn enqueue_marker(queue: Handle<Queue>, count: cl_uint, wait_list: WaitList, event: EventOut) -> Result<()> {
    Enqueue::new(queue, count, wait_list, event)?.submit(CL_COMMAND_MARKER, command::nothing())
}

fn enqueue_barrier(queue: Handle<Queue>, count: cl_uint, wait_list: WaitList, event: EventOut) -> Result<()> {
    Enqueue::new(queue, count, wait_list, event)?.submit(CL_COMMAND_BARRIER, command::nothing())
}

fn enqueue_plain_marker(queue: Handle<Queue>, event: EventOut) -> Result<()> {
    host_queue(queue)?;
    ensure!(!event.is_null(), CL_INVALID_VALUE, "event is null");
    enqueue_marker(queue, 0, In::NULL, event)
}

fn enqueue_plain_barrier(queue: Handle<Queue>) -> Result<()> {
    enqueue_barrier(queue, 0, In::NULL, Out::NULL)
}

fn enqueue_wait(queue: Handle<Queue>, count: cl_uint, events: WaitList) -> Result<()> {
    host_queue(queue)?;
    events.non_empty(count, "event_list")?.iter().try_for_each(|event| event.get().map(drop))?;
    enqueue_barrier(queue, count, events, Out::NULL)
}
