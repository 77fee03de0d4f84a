//! The calls that take any memory object.

use std::sync::Arc;

use weft_runtime::cl::*;
use weft_runtime::memory::{Mem, Migration, Operation};
use weft_runtime::object::Object;
use weft_runtime::{Context, Queue, Result, ensure, error};

use super::{Pointer, object_for, submit};
use crate::enqueue::{Enqueue, EventOut, WaitList};
use crate::ffi::{Handle, In, InfoOut, Out, UserData};

entry_points! {
    clRetainMemObject => Handle::<Mem>::retain,
    clReleaseMemObject => Handle::<Mem>::release,
    clGetMemObjectInfo => get_info,
    clSetMemObjectDestructorCallback => set_destructor_callback,
    clEnqueueUnmapMemObject => unmap,
    clEnqueueMigrateMemObjects => migrate,
}

fn get_info(mem: Handle<Mem>, name: cl_mem_info, size: usize, value: Out<u8>, size_ret: Out<usize>) -> Result<()> {
    let mem = mem.get()?;
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_MEM_TYPE: cl_mem_object_type = mem.object_type(),
        CL_MEM_FLAGS: cl_mem_flags = mem.flags().bits(),
        CL_MEM_SIZE: usize = mem.size(),
        CL_MEM_HOST_PTR: Pointer = mem.host_pointer().unwrap_or(0) as Pointer,
        CL_MEM_MAP_COUNT: cl_uint = mem.map_count() as cl_uint,
        CL_MEM_REFERENCE_COUNT: cl_uint = mem.header().references(),
        CL_MEM_CONTEXT: &Arc<Context> = mem.context(),
        CL_MEM_ASSOCIATED_MEMOBJECT: Handle<Mem> = Handle::or_null(mem.parent()),
        CL_MEM_OFFSET: usize = mem.origin(),
        CL_MEM_USES_SVM_POINTER: bool = mem.uses_shared_memory(),
        CL_MEM_PROPERTIES: &[cl_mem_properties] = mem.properties(),
        CL_MEM_DEVICE_ADDRESS_EXT: Vec<u64> = public_addresses(&mem)?,
    })
}

fn public_addresses(mem: &Mem) -> Result<Vec<u64>> {
    ensure!(
        mem.has_public_address(),
        CL_INVALID_OPERATION,
        "the object was not created with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"
    );
    mem.context().devices().iter().map(|device| mem.address(device)).collect()
}

fn set_destructor_callback(
    handle: Handle<Mem>,
    notify: Option<extern "C" fn(Handle<Mem>, UserData)>,
    user_data: UserData,
) -> Result<()> {
    let mem = handle.get()?;
    let notify = notify.ok_or_else(|| error!(CL_INVALID_VALUE, "pfn_notify is null"))?;
    mem.destructors.add(move || notify(handle, user_data));
    Ok(())
}

fn unmap(
    queue: Handle<Queue>,
    mem: Handle<Mem>,
    mapped_ptr: Pointer,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    let operation = object_for(&enqueue.queue, mem)?.unmap(mapped_ptr as usize)?;
    submit(enqueue, CL_COMMAND_UNMAP_MEM_OBJECT, operation)
}

fn migrate(
    queue: Handle<Queue>,
    count: cl_uint,
    objects: In<Handle<Mem>>,
    flags: cl_mem_migration_flags,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    let objects = objects.non_empty(count, "mem_objects")?.iter().map(|&mem| object_for(&enqueue.queue, mem));
    let operation = Operation::migrate(objects.collect::<Result<_>>()?, Migration::new(flags)?);
    submit(enqueue, CL_COMMAND_MIGRATE_MEM_OBJECTS, operation)
}
