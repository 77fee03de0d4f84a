//! Building, compiling and linking.

use std::ffi::{c_char, c_void};

use weft_runtime::cl::*;
use weft_runtime::platform::Platform;
use weft_runtime::program::{Job, Program};
use weft_runtime::{Context, Result, compiler, ensure};

use super::{DeviceList, devices};
use crate::ffi::{Handle, In, Out, Plain, UserData};

entry_points! {
    clBuildProgram => build,
    clCompileProgram => compile,
    clLinkProgram => link,
    clUnloadCompiler => unload_compiler,
    clUnloadPlatformCompiler => unload_platform_compiler,
}

type Notify = Option<unsafe extern "C" fn(Handle<Program>, UserData)>;

fn build(
    program: Handle<Program>,
    device_count: u32,
    device_list: DeviceList,
    options: In<c_char>,
    notify: Notify,
    data: UserData,
) -> Result<()> {
    let program = program.get()?;
    check_start(notify, data)?;
    run(program.build(&devices(device_count, device_list)?, &text(options))?, notify, data)
}

fn compile(
    program: Handle<Program>,
    device_count: u32,
    device_list: DeviceList,
    options: In<c_char>,
    header_count: u32,
    headers: In<Handle<Program>>,
    names: In<In<c_char>>,
    notify: Notify,
    data: UserData,
) -> Result<()> {
    let program = program.get()?;
    check_start(notify, data)?;
    let mut named = Vec::new();
    if program.il().is_none() {
        let names = names.list(header_count, "header_include_names", CL_INVALID_VALUE)?;
        for (header, &name) in headers.list(header_count, "input_headers", CL_INVALID_VALUE)?.iter().zip(names) {
            ensure!(!name.is_null(), CL_INVALID_VALUE, "a name of header_include_names is null");
            named.push((text(name), header.get()?));
        }
    }
    run(program.compile(&devices(device_count, device_list)?, &text(options), &named)?, notify, data)
}

/// A link that begins and then fails gives both an error and a program, which holds the log.
fn link(
    context: Handle<Context>,
    device_count: u32,
    device_list: DeviceList,
    options: In<c_char>,
    input_count: u32,
    inputs: In<Handle<Program>>,
    notify: Notify,
    data: UserData,
    code: Out<cl_int>,
) -> Result<Plain<*mut c_void>> {
    let begin = || {
        let context = context.get()?;
        check_start(notify, data)?;
        let inputs = inputs.non_empty(input_count, "input_programs")?.iter().map(|input| input.get());
        Program::link(
            context,
            &devices(device_count, device_list)?,
            &text(options),
            &inputs.collect::<Result<Vec<_>>>()?,
        )
    };
    // What the caller finds after a panic.
    code.write(CL_OUT_OF_RESOURCES);
    let job = begin().inspect_err(|error| code.write(error.code()))?;
    let program = job.program().clone();
    let handle = Handle::give(program.clone());
    let outcome = run(job, notify, data).inspect_err(|error| program.context().report("clLinkProgram", error));
    code.write(outcome.map_or_else(|error| error.code(), |()| CL_SUCCESS));
    Ok(Plain(handle.address() as *mut c_void))
}

fn run(job: Job, notify: Notify, data: UserData) -> Result<()> {
    let Some(notify) = notify else { return job.run() };
    // SAFETY: the application gave the function for this call.
    job.run_in_background(move |program| unsafe { notify(Handle::of(program), data) });
    Ok(())
}

fn check_start(notify: Notify, data: UserData) -> Result<()> {
    ensure!(notify.is_some() || data.is_null(), CL_INVALID_VALUE, "user_data is given without pfn_notify");
    crate::reserve::check()
}

/// Empty for a null pointer.
fn text(pointer: In<c_char>) -> String {
    pointer.c_str().unwrap_or_default().to_string_lossy().into_owned()
}

fn unload_compiler() -> Result<()> {
    compiler::unload();
    Ok(())
}

fn unload_platform_compiler(platform: Handle<Platform>) -> Result<()> {
    platform.get()?;
    unload_compiler()
}
