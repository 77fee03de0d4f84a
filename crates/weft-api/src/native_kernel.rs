//! `clEnqueueNativeKernel`: a function of the application's as a command.

use std::ffi::c_void;

use weft_runtime::cl::*;
use weft_runtime::memory::Mem;
use weft_runtime::{Mode, Queue, Result, command, ensure, error};

use crate::enqueue::{Enqueue, EventOut, WaitList};
use crate::ffi::{Handle, In};

entry_points! {
    clEnqueueNativeKernel => enqueue,
}

/// The function's copy of its arguments is aligned for any type of OpenCL's.
#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Chunk([u8; 128]);

#[expect(clippy::too_many_arguments, reason = "the C function has them")]
fn enqueue(
    queue: Handle<Queue>,
    function: Option<extern "C" fn(*mut c_void)>,
    args: In<u8>,
    size: usize,
    buffer_count: cl_uint,
    buffers: In<Handle<Mem>>,
    places: In<*const c_void>,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    let device = enqueue.queue.device();
    ensure!(device.info().native_kernels, CL_INVALID_OPERATION, "the device cannot run native kernels");
    let function = function.ok_or_else(|| error!(CL_INVALID_VALUE, "user_func is null"))?;
    ensure!(args.is_null() == (size == 0), CL_INVALID_VALUE, "args must be null exactly when cb_args is 0");
    let buffers = buffers.list(buffer_count, "mem_list", CL_INVALID_VALUE)?;
    let places = places.list(buffer_count, "args_mem_loc", CL_INVALID_VALUE)?;

    let mut bytes = args.slice(size).unwrap_or_default().to_vec();
    let mut used = Vec::new();
    for (buffer, place) in buffers.iter().zip(places) {
        let buffer = buffer.get()?;
        ensure!(buffer.is_buffer(), CL_INVALID_MEM_OBJECT, "an object of mem_list is not a buffer");
        enqueue.queue.context().check_same(buffer.context(), "a buffer of mem_list")?;
        let slot = bytes.get_mut(place.addr().wrapping_sub(args.as_ptr().addr())..).and_then(<[u8]>::first_chunk_mut);
        let slot = slot.ok_or_else(|| error!(CL_INVALID_VALUE, "an entry of args_mem_loc lies outside args"))?;
        *slot = buffer.address(device)?.to_ne_bytes();
        used.push(buffer);
    }
    let call = command::from_fn(Mode::Long, move |execution| {
        used.iter().try_for_each(|buffer| buffer.acquire(execution.device(), true))?;
        let mut copy = vec![Chunk([0; _]); size.div_ceil(size_of::<Chunk>())];
        copy.iter_mut().flat_map(|chunk| &mut chunk.0).zip(&bytes).for_each(|(to, from)| *to = *from);
        function(if size == 0 { std::ptr::null_mut() } else { copy.as_mut_ptr().cast() });
        Ok(())
    });
    enqueue.submit(CL_COMMAND_NATIVE_KERNEL, call)
}
