//! Setting the arguments of kernels.

use std::ffi::c_void;

use weft_abi::program::ArgKind;
use weft_runtime::cl::*;
use weft_runtime::device::DeviceInfo;
use weft_runtime::memory::{Mem, SharedKinds};
use weft_runtime::object::Object;
use weft_runtime::program::{Argument, Kernel, Reach};
use weft_runtime::{Queue, Result, ensure, error, fail};

use crate::ffi::{Handle, In};

entry_points! {
    clSetKernelArg => set_arg,
    clSetKernelArgSVMPointer => set_svm_pointer,
    clSetKernelExecInfo => set_exec_info,
    ; extensions
    clSetKernelArgMemPointerINTEL => set_unified_pointer,
    clSetKernelArgDevicePointerEXT => set_device_pointer,
}

fn set_arg(kernel: Handle<Kernel>, index: u32, size: usize, value: In<u8>) -> Result<()> {
    let kernel = kernel.get()?;
    set(&kernel, index, argument(&kernel, index, size, &value)?)
}

fn set_svm_pointer(kernel: Handle<Kernel>, index: u32, pointer: *const c_void) -> Result<()> {
    let kernel = kernel.get()?;
    set(&kernel, index, svm_pointer(&kernel, pointer)?)
}

fn set_unified_pointer(kernel: Handle<Kernel>, index: u32, pointer: *const c_void) -> Result<()> {
    let kernel = kernel.get()?;
    let (address, context) = (pointer as usize, kernel.context());
    let anywhere = || context.devices().iter().any(|device| device.info().usm.system != 0);
    let known = address == 0 || anywhere() || context.shared_memory.find_or_end(address).is_some();
    ensure!(known, CL_INVALID_ARG_VALUE, "arg_value does not point into an allocation of the kernel's context");
    set(&kernel, index, Argument::Pointer(address as u64))
}

fn set_device_pointer(kernel: Handle<Kernel>, index: u32, address: u64) -> Result<()> {
    let kernel = kernel.get()?;
    check_device_addresses(&kernel)?;
    set(&kernel, index, Argument::DevicePointer(address))
}

fn set_exec_info(kernel: Handle<Kernel>, name: u32, size: usize, value: In<u8>) -> Result<()> {
    let kernel = kernel.get()?;
    let reach = exec_info(&kernel, name, size, value)?;
    kernel.arguments().add_reach(reach);
    Ok(())
}

fn set(kernel: &Kernel, index: u32, argument: Argument) -> Result<()> {
    kernel.arguments().set(kernel, index, argument)
}

/// Reads the arguments of `clSetKernelArg` as the kernel's parameter asks.
pub(super) fn argument<'a>(kernel: &Kernel, index: u32, size: usize, value: &'a In<u8>) -> Result<Argument<'a>> {
    let arg = kernel.arg(index)?;
    let type_name = &arg.type_name;
    match (arg.kind, value.is_null()) {
        (ArgKind::Local, true) => return Ok(Argument::Local(size as u64)),
        (ArgKind::Local, false) => fail!(CL_INVALID_ARG_VALUE, "argument {index} is local, so arg_value must be null"),
        (ArgKind::Global | ArgKind::Constant, true) => return Ok(Argument::Null),
        _ => {}
    }
    ensure!(
        size == arg.size as usize,
        CL_INVALID_ARG_SIZE,
        "arg_size is {size}, but argument {index} ({type_name}) takes {} bytes",
        arg.size
    );
    fn handle<T: Object>(value: &In<u8>) -> Handle<T> {
        value.cast().read().unwrap_or(Handle::NULL)
    }
    Ok(match arg.kind {
        ArgKind::Global | ArgKind::Constant => handle::<Mem>(value).optional()?.map_or(Argument::Null, Argument::Mem),
        ArgKind::Image(..) | ArgKind::Pipe(_) => Argument::Mem(handle(value).get()?),
        ArgKind::Sampler => Argument::Sampler(handle(value).get()?),
        ArgKind::Queue => {
            Argument::Queue(handle::<Queue>(value).get().map_err(|error| error.with_code(CL_INVALID_DEVICE_QUEUE))?)
        }
        ArgKind::Value | ArgKind::Local => {
            Argument::Value(value.slice(size).ok_or_else(|| error!(CL_INVALID_ARG_VALUE, "arg_value is null"))?)
        }
    })
}

pub(super) fn svm_pointer(kernel: &Kernel, pointer: *const c_void) -> Result<Argument<'static>> {
    check_svm(kernel)?;
    Ok(Argument::Pointer(pointer as u64))
}

/// Reads the arguments of `clSetKernelExecInfo`.
pub(super) fn exec_info(kernel: &Kernel, name: u32, size: usize, value: In<u8>) -> Result<Reach> {
    let pointers = || {
        ensure!(size.is_multiple_of(8), CL_INVALID_VALUE, "param_value_size is {size}, not that of whole pointers");
        ensure!(size == 0 || !value.is_null(), CL_INVALID_VALUE, "param_value is null");
        Ok(value.cast::<u64>().walk().take(size / 8).collect())
    };
    let flag = || {
        ensure!(size == size_of::<cl_bool>(), CL_INVALID_VALUE, "param_value_size is {size}, not that of a cl_bool");
        Ok(value.cast::<cl_bool>().required("param_value")? != CL_FALSE)
    };
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => check_svm(kernel).and_then(|()| pointers()).map(Reach::Svm),
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
            check_device_addresses(kernel)?;
            pointers().map(Reach::Buffers)
        }
        CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => pointers().map(Reach::Unified),
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            let wanted = flag()?;
            require(kernel, "system SVM", |device| !wanted || device.svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0)?;
            Ok(Reach::System(wanted))
        }
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL => Ok(Reach::Indirect(SharedKinds::HOST, flag()?)),
        CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL => Ok(Reach::Indirect(SharedKinds::DEVICE, flag()?)),
        CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => Ok(Reach::Indirect(SharedKinds::SHARED, flag()?)),
        _ => fail!(CL_INVALID_VALUE, "param_name {name:#x} is not a kind of execution information"),
    }
}

fn check_svm(kernel: &Kernel) -> Result<()> {
    require(kernel, "shared virtual memory", |device| device.svm != 0)
}

fn check_device_addresses(kernel: &Kernel) -> Result<()> {
    const EXTENSION: &str = "cl_ext_buffer_device_address";
    require(kernel, EXTENSION, |device| device.supports(EXTENSION))
}

fn require(kernel: &Kernel, what: &str, has: impl Fn(&DeviceInfo) -> bool) -> Result<()> {
    let found = kernel.context().devices().iter().any(|device| has(device.info()));
    ensure!(found, CL_INVALID_OPERATION, "no device of the kernel's context has {what}");
    Ok(())
}
