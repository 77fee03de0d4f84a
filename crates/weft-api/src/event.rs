//! Events and their profiling.

use std::sync::Arc;

use smallvec::SmallVec;
use weft_runtime::cl::*;
use weft_runtime::object::Object;
use weft_runtime::{Context, Event, Queue, Result, ensure, error};

use crate::enqueue::WaitList;
use crate::ffi::{Handle, InfoOut, Out, UserData};

entry_points! {
    clCreateUserEvent => create_user_event,
    clSetUserEventStatus => set_user_event_status,
    clRetainEvent => Handle::<Event>::retain,
    clReleaseEvent => Handle::<Event>::release,
    clWaitForEvents => wait,
    clSetEventCallback => set_callback,
    clGetEventInfo => get_info,
    clGetEventProfilingInfo => get_profiling_info,
}

fn create_user_event(context: Handle<Context>) -> Result<Arc<Event>> {
    Ok(Event::user(context.get()?))
}

fn set_user_event_status(event: Handle<Event>, status: cl_int) -> Result<()> {
    event.get()?.resolve(status)
}

fn wait(count: cl_uint, list: WaitList) -> Result<()> {
    let events = list.non_empty(count, "event_list")?.iter().map(|event| event.get());
    let events = events.collect::<Result<SmallVec<[_; 4]>>>()?;
    for event in &events {
        events[0].context().check_same(event.context(), "an event of event_list")?;
    }
    Event::wait_for_all(&events)
}

fn set_callback(
    event: Handle<Event>,
    trigger: cl_int,
    callback: Option<extern "C" fn(Handle<Event>, cl_int, UserData)>,
    data: UserData,
) -> Result<()> {
    let event = event.get()?;
    let callback = callback.ok_or_else(|| error!(CL_INVALID_VALUE, "pfn_notify is null"))?;
    let known = matches!(trigger, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE);
    ensure!(known, CL_INVALID_VALUE, "a callback cannot wait for status {trigger}");
    event.on_status(trigger, Box::new(move |event, status| callback(Handle::of(event), status, data)));
    Ok(())
}

fn get_info(
    event: Handle<Event>,
    name: cl_event_info,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> Result<()> {
    let event = event.get()?;
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_EVENT_CONTEXT: &Arc<Context> = event.context(),
        CL_EVENT_COMMAND_QUEUE: Handle<Queue> = Handle::or_null(event.queue()),
        CL_EVENT_COMMAND_TYPE: cl_command_type = event.kind(),
        CL_EVENT_COMMAND_EXECUTION_STATUS: cl_int = event.poll(),
        CL_EVENT_REFERENCE_COUNT: cl_uint = event.header().references(),
    })
}

fn get_profiling_info(
    event: Handle<Event>,
    name: cl_profiling_info,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> Result<()> {
    let event = event.get()?;
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_PROFILING_COMMAND_QUEUED: cl_ulong = event.times()?.queued,
        CL_PROFILING_COMMAND_SUBMIT: cl_ulong = event.times()?.submitted,
        CL_PROFILING_COMMAND_START: cl_ulong = event.times()?.start,
        CL_PROFILING_COMMAND_END: cl_ulong = event.times()?.end,
        CL_PROFILING_COMMAND_COMPLETE: cl_ulong = event.times()?.complete,
    })
}
