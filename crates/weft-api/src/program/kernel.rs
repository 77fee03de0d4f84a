//! Creating and querying kernels.

use std::ffi::c_char;
use std::sync::Arc;

use weft_abi::program::{Access, ArgKind};
use weft_runtime::cl::*;
use weft_runtime::object::Object;
use weft_runtime::program::{Kernel, Program};
use weft_runtime::{Context, Device, Result, ensure, error};

use crate::ffi::{Handle, In, InfoOut, Out};

entry_points! {
    clCreateKernel => create,
    clCreateKernelsInProgram => create_all,
    clCloneKernel => duplicate,
    clRetainKernel => Handle::<Kernel>::retain,
    clReleaseKernel => Handle::<Kernel>::release,
    clGetKernelInfo => kernel_info,
    clGetKernelArgInfo => arg_info,
    clGetKernelWorkGroupInfo => work_group_info,
    clGetKernelSubGroupInfo => sub_group_info,
    clGetKernelSubGroupInfoKHR => sub_group_info,
}

fn create(program: Handle<Program>, name: In<c_char>) -> Result<Arc<Kernel>> {
    let program = program.get()?;
    let name = name.c_str().ok_or_else(|| error!(CL_INVALID_VALUE, "kernel_name is null"))?;
    Kernel::new(&program, &name.to_string_lossy())
}

fn create_all(program: Handle<Program>, room: u32, kernels: Out<Handle<Kernel>>, count: Out<u32>) -> Result<()> {
    let all = Kernel::all(&program.get()?)?;
    let found = all.len() as u32;
    ensure!(kernels.is_null() || room >= found, CL_INVALID_VALUE, "num_kernels is {room}, but there are {found}");
    kernels.write_all(all.into_iter().map(Handle::give));
    count.write(found);
    Ok(())
}

fn duplicate(kernel: Handle<Kernel>) -> Result<Arc<Kernel>> {
    Ok(kernel.get()?.duplicate())
}

fn kernel_info(kernel: Handle<Kernel>, name: u32, size: usize, value: Out<u8>, size_ret: Out<usize>) -> Result<()> {
    let kernel = kernel.get()?;
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_KERNEL_FUNCTION_NAME: &str = &kernel.info().name,
        CL_KERNEL_NUM_ARGS: cl_uint = kernel.info().args.len() as cl_uint,
        CL_KERNEL_REFERENCE_COUNT: cl_uint = kernel.header().references(),
        CL_KERNEL_CONTEXT: &Arc<Context> = kernel.context(),
        CL_KERNEL_PROGRAM: &Arc<Program> = kernel.program(),
        CL_KERNEL_ATTRIBUTES: &str = if kernel.program().source().is_some() { &kernel.info().attributes } else { "" },
    })
}

fn arg_info(
    kernel: Handle<Kernel>,
    index: u32,
    name: u32,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> Result<()> {
    let kernel = kernel.get()?;
    let arg = kernel.arg(index)?;
    let available = kernel.info().has_arg_info;
    ensure!(available, CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the program was built without -cl-kernel-arg-info");
    let qualifiers = [
        (arg.is_const, CL_KERNEL_ARG_TYPE_CONST),
        (arg.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
        (arg.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
        (matches!(arg.kind, ArgKind::Pipe(_)), CL_KERNEL_ARG_TYPE_PIPE),
    ];
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_KERNEL_ARG_NAME: &str = &arg.name,
        CL_KERNEL_ARG_TYPE_NAME: &str = &arg.type_name,
        CL_KERNEL_ARG_TYPE_QUALIFIER: cl_bitfield =
            qualifiers.into_iter().filter(|&(holds, _)| holds).map(|(_, bit)| u64::from(bit)).sum(),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER: cl_kernel_arg_address_qualifier = match arg.kind {
            ArgKind::Global | ArgKind::Image(..) | ArgKind::Pipe(_) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ArgKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ArgKind::Value | ArgKind::Sampler | ArgKind::Queue => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        },
        CL_KERNEL_ARG_ACCESS_QUALIFIER: cl_kernel_arg_access_qualifier = match arg.kind {
            ArgKind::Image(_, access) | ArgKind::Pipe(access) => match access {
                Access::ReadOnly => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                Access::WriteOnly => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                Access::ReadWrite => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            },
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        },
    })
}

fn work_group_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: u32,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> Result<()> {
    let kernel = kernel.get()?;
    let device = kernel.queried_device(device.optional()?)?;
    let limits = kernel.group_limits(&device)?;
    let info = limits.info;
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_KERNEL_WORK_GROUP_SIZE: u64 = limits.max_size,
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE: [u64; 3] = info.required_local_size.unwrap_or_default().map(u64::from),
        CL_KERNEL_LOCAL_MEM_SIZE: cl_ulong = kernel.arguments().local_memory(info),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: usize = device.info().preferred_work_group_multiple,
        CL_KERNEL_PRIVATE_MEM_SIZE: cl_ulong = info.private_size,
        // Spills are not counted apart from other private memory.
        CL_KERNEL_SPILL_MEM_SIZE_INTEL: cl_ulong = 0,
    })
}

fn sub_group_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: u32,
    input_size: usize,
    input: In<u64>,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> Result<()> {
    let kernel = kernel.get()?;
    let limits = kernel.group_limits(&*kernel.queried_device(device.optional()?)?)?;
    let inputs = |most: usize| {
        let whole = input_size.is_multiple_of(8) && (1..=most).contains(&(input_size / 8));
        ensure!(whole, CL_INVALID_VALUE, "input_value_size is {input_size}, not that of 1 to {most} size_t values");
        input.slice(input_size / 8).ok_or_else(|| error!(CL_INVALID_VALUE, "input_value is null"))
    };
    let group_size = || inputs(3).map(|local| local.iter().copied().fold(1, u64::saturating_mul));
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE: u64 = group_size().map(|_| limits.sub_group_size)?,
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE: u64 = limits.sub_groups(group_size()?),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: Vec<u64> = {
            let dimensions = if size == 0 { 3 } else { (size / 8).clamp(1, 3) };
            let local = limits.local_size_for(inputs(1)?[0]);
            local.filter(|local| local[dimensions..].iter().all(|&size| size == 1)).unwrap_or_default()[..dimensions].into()
        },
        CL_KERNEL_MAX_NUM_SUB_GROUPS: u64 = limits.sub_groups(limits.max_size),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS: u64 = limits.info.required_sub_groups.unwrap_or(0).into(),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL: u64 = limits.info.required_sub_group_size.unwrap_or(0).into(),
    })
}
