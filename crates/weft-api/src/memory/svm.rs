//! Shared virtual memory.

use weft_runtime::cl::*;
use weft_runtime::memory::{MapFlags, Migration, Operation};
use weft_runtime::{Context, Mode, Queue, Result, command, ensure};

use super::operations::{self, check_svm};
use super::{Pointer, address, submit};
use crate::enqueue::{Enqueue, EventOut, WaitList};
use crate::ffi::{Handle, HostMemory, In, Plain, UserData};

entry_points! {
    clSVMAlloc => allocate,
    clSVMFree => free,
    clEnqueueSVMFree => enqueue_free,
    clEnqueueSVMMemcpy => copy,
    clEnqueueSVMMemFill => fill,
    clEnqueueSVMMap => map,
    clEnqueueSVMUnmap => unmap,
    clEnqueueSVMMigrateMem => migrate,
}

fn allocate(
    context: Handle<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> Result<Plain<Pointer>> {
    crate::reserve::check()?;
    context.get()?.allocate_svm(flags, size, alignment as usize).map(|address| Plain(address as Pointer))
}

fn free(context: Handle<Context>, pointer: Pointer) -> Result<Plain<()>> {
    context.get()?.shared_memory.free(pointer as usize).map(Plain)
}

type FreeFunction = extern "C" fn(Handle<Queue>, cl_uint, *mut Pointer, UserData);

fn enqueue_free(
    queue: Handle<Queue>,
    count: cl_uint,
    pointers: In<Pointer>,
    free_function: Option<FreeFunction>,
    user_data: UserData,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    check_svm(&enqueue.queue)?;
    let pointers = pointers.list(count, "svm_pointers", CL_INVALID_VALUE)?;
    let pointers: Vec<_> = pointers.iter().map(|&pointer| pointer as usize).collect();
    let free = command::from_fn(Mode::Long, move |execution| {
        let (queue, context) = (execution.queue(), execution.queue().context());
        match free_function {
            // The callback may change its list.
            Some(function) => function(Handle::of(queue), count, pointers.clone().as_mut_ptr().cast(), user_data),
            None => {
                let refusals = pointers.iter().filter_map(|&pointer| context.shared_memory.free(pointer).err());
                refusals.for_each(|error| context.report("clEnqueueSVMFree", &error));
            }
        }
        Ok(())
    });
    enqueue.submit(CL_COMMAND_SVM_FREE, free)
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
    submit(enqueue, CL_COMMAND_SVM_MEMCPY, operation)
}

fn fill(
    queue: Handle<Queue>,
    svm_ptr: HostMemory,
    pattern: In<u8>,
    pattern_size: usize,
    size: usize,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    let operation = operations::fill_svm(&enqueue.queue, svm_ptr, pattern, pattern_size, size)?;
    submit(enqueue, CL_COMMAND_SVM_MEMFILL, operation)
}

fn map(
    queue: Handle<Queue>,
    blocking: cl_bool,
    flags: cl_map_flags,
    svm_ptr: Pointer,
    size: usize,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
    check_svm(&enqueue.queue)?;
    MapFlags::new(flags)?;
    ensure!(size != 0, CL_INVALID_VALUE, "size is zero");
    let operation = Operation::prefetch_shared(enqueue.queue.context(), address(svm_ptr, "svm_ptr")?, size, true);
    submit(enqueue, CL_COMMAND_SVM_MAP, operation)
}

fn unmap(
    queue: Handle<Queue>,
    svm_ptr: Pointer,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    check_svm(&enqueue.queue)?;
    address(svm_ptr, "svm_ptr")?;
    enqueue.submit(CL_COMMAND_SVM_UNMAP, command::nothing())
}

fn migrate(
    queue: Handle<Queue>,
    count: cl_uint,
    pointers: In<Pointer>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    check_svm(&enqueue.queue)?;
    let sizes = sizes.walk().chain(std::iter::repeat(0));
    let ranges: Vec<_> =
        pointers.non_empty(count, "svm_pointers")?.iter().map(|&pointer| pointer as usize).zip(sizes).collect();
    let operation = Operation::migrate_shared(enqueue.queue.context(), &ranges, Migration::new(flags)?)?;
    submit(enqueue, CL_COMMAND_SVM_MIGRATE_MEM, operation)
}
