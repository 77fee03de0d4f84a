//! Programs, kernel objects, launches, command buffers and the kernel cache.

mod binaries;
mod builds;
mod cache;
mod command_buffers;
mod compiler_faults;
mod fixtures;
mod kernel_objects;
mod launches;
mod limits;
mod privacy;
mod semaphores;
mod variants;

use std::process::Command;

use crate::prelude::*;

/// A kernel `k` that stores `expression` plus its global id.
fn storing(expression: impl std::fmt::Display) -> String {
    format!("kernel void k(global int *out) {{ out[get_global_id(0)] = ({expression}) + get_global_id(0); }}")
}

/// Runs a built program that came from [`storing`], and returns the value of its expression.
fn stored(cl: &Cl, program: &Program) -> i32 {
    let out = cl.zeroed::<i32>(24);
    cl.run(&program.kernel("k"), 24, &[&out]);
    let values = cl.read(&out);
    assert_each(&values, |i| values[0] + i as i32);
    values[0]
}

fn build_status(cl: &Cl, program: cl_program) -> cl_build_status {
    info!(cl_build_status, clGetProgramBuildInfo(program, cl.device.raw(), CL_PROGRAM_BUILD_STATUS))
}

fn compile(cl: &Cl, source: &str) -> Program {
    let program = cl.context.program(source);
    call!(clCompileProgram(program.raw(), 0, null(), null(), 0, null(), null_mut(), None, null_mut()));
    program
}

fn link(cl: &Cl, inputs: &[&Program], options: &CStr) -> Result<Program, Status> {
    let inputs: Vec<_> = inputs.iter().map(|input| input.raw()).collect();
    let (context, count) = (cl.context.raw(), inputs.len() as cl_uint);
    try_create!(clLinkProgram(context, 0, null(), options.as_ptr(), count, inputs.as_ptr(), None, null_mut()))
        .map(Program::own)
}

/// Runs a further process of the test to a good end, and returns Weft's log of it.
fn log_of(command: &mut Command) -> String {
    let output = command.env("WEFT_LOG", "1").output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{}\n{log}", output.status);
    log
}

/// The requests that reached the compiler.
fn compilations(log: &str) -> usize {
    log.matches("the compiler took").count()
}
