//! `cl_khr_semaphore`.

use std::sync::Arc;

use weft_runtime::cl::*;
use weft_runtime::object::Object;
use weft_runtime::semaphore::Semaphore;
use weft_runtime::{Context, Device, Queue, Result, ensure, error, fail};

use crate::enqueue::{Enqueue, EventOut, WaitList};
use crate::ffi::{Handle, In, InfoOut, Out};

entry_points! {
    ; extensions
    clCreateSemaphoreWithPropertiesKHR => create,
    clRetainSemaphoreKHR => Handle::<Semaphore>::retain,
    clReleaseSemaphoreKHR => Handle::<Semaphore>::release,
    clEnqueueSignalSemaphoresKHR => signal,
    clEnqueueWaitSemaphoresKHR => wait,
    clGetSemaphoreInfoKHR => info,
    clGetSemaphoreHandleForTypeKHR => export,
}

fn create(context: Handle<Context>, properties: In<cl_semaphore_properties_khr>) -> Result<Arc<Semaphore>> {
    let context = context.get()?;
    // The list of devices has no fixed length, so the properties are not pairs.
    let mut list = Vec::new();
    let mut words = properties.walk().inspect(|&word| list.push(word));
    let (mut has_type, mut device) = (false, None);
    while let Some(name @ 1..) = words.next() {
        if name == CL_SEMAPHORE_TYPE_KHR.into() && !has_type {
            has_type = words.next() == Some(CL_SEMAPHORE_TYPE_BINARY_KHR.into());
            ensure!(has_type, CL_INVALID_PROPERTY, "the only type of semaphore is CL_SEMAPHORE_TYPE_BINARY_KHR");
        } else if name == CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR.into() && device.is_none() {
            let address = words.next().unwrap_or(0) as usize;
            let member = context.devices().iter().find(|member| Handle::of(member).address() == address);
            device = member.filter(|_| words.next() == Some(0)).cloned();
            ensure!(device.is_some(), CL_INVALID_DEVICE, "the list of devices must hold one of the context's");
        } else {
            fail!(CL_INVALID_PROPERTY, "property {name:#x} is unknown or given twice");
        }
    }
    drop(words);
    ensure!(has_type, CL_INVALID_VALUE, "sema_props lacks CL_SEMAPHORE_TYPE_KHR");
    let only = if let [only] = context.devices() { Some(only.clone()) } else { None };
    let device = device.or(only).ok_or_else(|| error!(CL_INVALID_PROPERTY, "sema_props must say which device"))?;
    Ok(Semaphore::new(context, device, list))
}

fn signal(
    queue: Handle<Queue>,
    count: u32,
    semaphores: In<Handle<Semaphore>>,
    _payloads: In<u64>,
    wait_count: u32,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    let command = Semaphore::signal(&checked(&enqueue, count, semaphores)?);
    enqueue.submit(CL_COMMAND_SEMAPHORE_SIGNAL_KHR, command)
}

fn wait(
    queue: Handle<Queue>,
    count: u32,
    semaphores: In<Handle<Semaphore>>,
    _payloads: In<u64>,
    wait_count: u32,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    let (command, signals) = Semaphore::wait(&checked(&enqueue, count, semaphores)?);
    enqueue.after(signals).submit(CL_COMMAND_SEMAPHORE_WAIT_KHR, command)
}

fn checked(enqueue: &Enqueue, count: u32, handles: In<Handle<Semaphore>>) -> Result<Vec<Arc<Semaphore>>> {
    // A refusal must come before a signal is paired with its wait.
    crate::reserve::check()?;
    let semaphores = handles.non_empty(count, "sema_objects")?.iter().map(|handle| handle.get());
    let semaphores = semaphores.collect::<Result<Vec<_>>>()?;
    semaphores.iter().try_for_each(|semaphore| semaphore.check_queue(&enqueue.queue))?;
    ensure!(!enqueue.is_doomed(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event of event_wait_list failed");
    Ok(semaphores)
}

/// It belongs to `cl_khr_external_semaphore`, but programs that never export look it up with the others.
fn export(
    semaphore: Handle<Semaphore>,
    _device: Handle<Device>,
    handle_type: u32,
    _size: usize,
    _handle: Out<u8>,
    _size_ret: Out<usize>,
) -> Result<()> {
    semaphore.get()?;
    fail!(CL_INVALID_VALUE, "the semaphore cannot be exported as a handle of type {handle_type:#x}")
}

fn info(semaphore: Handle<Semaphore>, name: u32, size: usize, value: Out<u8>, size_ret: Out<usize>) -> Result<()> {
    let semaphore = semaphore.get()?;
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_SEMAPHORE_CONTEXT_KHR: &Arc<Context> = &semaphore.context,
        CL_SEMAPHORE_REFERENCE_COUNT_KHR: cl_uint = semaphore.header().references(),
        CL_SEMAPHORE_PROPERTIES_KHR: &[cl_semaphore_properties_khr] = &semaphore.properties,
        CL_SEMAPHORE_TYPE_KHR: cl_semaphore_type_khr = CL_SEMAPHORE_TYPE_BINARY_KHR,
        CL_SEMAPHORE_PAYLOAD_KHR: cl_semaphore_payload_khr = semaphore.is_signalled().into(),
        CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR: [&Arc<Device>; 1] = [&semaphore.device],
    })
}
