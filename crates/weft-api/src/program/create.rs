//! Creating programs.

use std::ffi::c_char;
use std::sync::Arc;

use weft_abi::binary::Binary;
use weft_runtime::cl::*;
use weft_runtime::program::Program;
use weft_runtime::{Context, Device, Result, ensure, error, fail};

use super::DeviceList;
use crate::ffi::{Handle, In, Out, UserData};

entry_points! {
    clCreateProgramWithSource => with_source,
    clCreateProgramWithIL => with_il,
    clCreateProgramWithBinary => with_binary,
    clCreateProgramWithBuiltInKernels => with_built_in_kernels,
    clRetainProgram => Handle::<Program>::retain,
    clReleaseProgram => Handle::<Program>::release,
    clSetProgramReleaseCallback => set_release_callback,
    clSetProgramSpecializationConstant => set_specialization_constant,
    ; extensions
    clCreateProgramWithILKHR => with_il,
}

fn with_source(context: Handle<Context>, count: u32, strings: In<In<u8>>, lengths: In<usize>) -> Result<Arc<Program>> {
    let context = context.get()?;
    let lengths = lengths.slice(count as usize);
    let parts = strings.non_empty(count, "strings")?.iter().enumerate().map(|(index, string)| {
        let length = match lengths.map_or(0, |lengths| lengths[index]) {
            0 => string.cast::<c_char>().c_str().map_or(0, |text| text.count_bytes()),
            given => given,
        };
        string.slice(length).ok_or_else(|| error!(CL_INVALID_VALUE, "strings[{index}] is null"))
    });
    Program::from_source(context, &parts.collect::<Result<Vec<_>>>()?)
}

fn with_il(context: Handle<Context>, il: In<u8>, length: usize) -> Result<Arc<Program>> {
    Program::from_il(context.get()?, il.slice(length).ok_or_else(|| error!(CL_INVALID_VALUE, "il is null"))?)
}

fn with_binary(
    context: Handle<Context>,
    count: u32,
    devices: DeviceList,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<cl_int>,
) -> Result<Arc<Program>> {
    let context = context.get()?;
    let devices = members(&context, count, devices)?;
    let given = binaries.non_empty(count, "binaries")?.iter().zip(lengths.non_empty(count, "lengths")?);
    let read = given.enumerate().map(|(index, (bytes, &length))| {
        let bytes = bytes.slice(length).filter(|_| length > 0);
        let bytes = bytes.ok_or_else(|| error!(CL_INVALID_VALUE, "binaries[{index}] is null or empty"))?;
        Binary::from_bytes(bytes).map_err(|why| error!(CL_INVALID_BINARY, "binaries[{index}] is refused: {why}"))
    });
    let read: Vec<_> = read.collect();
    statuses.write_all(read.iter().map(|binary| binary.as_ref().map_or_else(|error| error.code(), |_| CL_SUCCESS)));
    Ok(Program::from_binaries(context, devices, read.into_iter().collect::<Result<_>>()?))
}

fn with_built_in_kernels(
    context: Handle<Context>,
    count: u32,
    devices: DeviceList,
    _names: In<c_char>,
) -> Result<Arc<Program>> {
    members(&*context.get()?, count, devices)?;
    fail!(CL_INVALID_VALUE, "kernel_names cannot be valid, since no device has built-in kernels")
}

/// At least one device, all of them the context's.
fn members(context: &Context, count: u32, list: DeviceList) -> Result<Vec<Arc<Device>>> {
    let devices = super::devices(count, list)?;
    ensure!(!devices.is_empty(), CL_INVALID_VALUE, "device_list is null");
    devices.iter().try_for_each(|device| context.index_of(device).map(drop))?;
    Ok(devices)
}

fn set_release_callback(
    program: Handle<Program>,
    _callback: Option<extern "C" fn(Handle<Program>, UserData)>,
    _data: UserData,
) -> Result<()> {
    program.get()?;
    fail!(CL_INVALID_OPERATION, "no device runs destructors of program-scope variables")
}

fn set_specialization_constant(program: Handle<Program>, id: u32, size: usize, value: In<u8>) -> Result<()> {
    program.get()?.set_constant(id, value.slice(size))
}
