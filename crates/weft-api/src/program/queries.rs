//! Queries of programs.

use std::sync::Arc;

use weft_abi::binary::Kind;
use weft_runtime::cl::*;
use weft_runtime::object::Object;
use weft_runtime::program::{Build, Program};
use weft_runtime::{Context, Device, Result};

use crate::ffi::{Handle, InfoOut, Out};

entry_points! {
    clGetProgramInfo => program_info,
    clGetProgramBuildInfo => build_info,
}

fn program_info(program: Handle<Program>, name: u32, size: usize, value: Out<u8>, size_ret: Out<usize>) -> Result<()> {
    let program = program.get()?;
    let out = InfoOut { size, value, size_ret };
    if name == CL_PROGRAM_BINARIES {
        return write_binaries(&program, out);
    }
    let binary_size = |build: &Arc<Build>| build.binary.as_ref().map_or(0, |binary| binary.size());
    info_table!(name, out, {
        CL_PROGRAM_REFERENCE_COUNT: cl_uint = program.header().references(),
        CL_PROGRAM_CONTEXT: &Arc<Context> = program.context(),
        CL_PROGRAM_NUM_DEVICES: cl_uint = program.devices().len() as cl_uint,
        CL_PROGRAM_DEVICES: &[Arc<Device>] = program.devices(),
        CL_PROGRAM_SOURCE: Vec<u8> = [program.source().unwrap_or_default(), &[0]].concat(),
        CL_PROGRAM_IL: &[u8] = program.il().unwrap_or_default(),
        CL_PROGRAM_BINARY_SIZES: Vec<usize> = program.builds().iter().map(binary_size).collect(),
        CL_PROGRAM_NUM_KERNELS: usize = program.any_executable()?.kernel_names().count(),
        CL_PROGRAM_KERNEL_NAMES: String = program.any_executable()?.kernel_names().collect::<Vec<_>>().join(";"),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT: bool = program.any_executable()?.has_constructors(),
        CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: bool = program.any_executable().map(|_| false)?,
    })
}

/// The answer's place holds a pointer for each device, which says where its binary goes.
fn write_binaries(program: &Program, out: InfoOut) -> Result<()> {
    let builds = program.builds();
    out.reserve(builds.len() * size_of::<Out<u8>>())?;
    for (build, place) in builds.iter().zip(out.value.as_input::<Out<u8>>().walk()) {
        place.write_all(build.binary.iter().flat_map(|binary| binary.to_bytes()));
    }
    Ok(())
}

fn build_info(
    program: Handle<Program>,
    device: Handle<Device>,
    name: u32,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> Result<()> {
    let build = program.get()?.build_for(&*device.get()?)?;
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_PROGRAM_BUILD_STATUS: cl_build_status = build.status,
        CL_PROGRAM_BUILD_OPTIONS: &str = &build.options,
        CL_PROGRAM_BUILD_LOG: &str = &build.log,
        CL_PROGRAM_BINARY_TYPE: cl_program_binary_type = match build.binary.as_ref().map(|binary| binary.kind) {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(Kind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(Kind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(Kind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        },
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE: u64 =
            build.executable.as_ref().map_or(0, |executable| executable.info().globals.size),
    })
}
