//! The host's reads and writes of a program's variables, on which SYCL's `device_global` rests.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use weft_runtime::cl::*;
use weft_runtime::memory::{Operation, Place, Rect, SharedUse, Space, UsesMemory};
use weft_runtime::program::{Executable, Program};
use weft_runtime::{Command, Device, Execution, Mode, Queue, Result, ensure, error};

use crate::enqueue::{Enqueue, EventOut, WaitList};
use crate::ffi::{Handle, In};

// `opencl-sys` lacks these.
const CL_COMMAND_READ_GLOBAL_VARIABLE_INTEL: cl_command_type = 0x418e;
const CL_COMMAND_WRITE_GLOBAL_VARIABLE_INTEL: cl_command_type = 0x418f;

entry_points! {
    ; extensions
    clEnqueueReadGlobalVariableINTEL => copy::<CL_COMMAND_READ_GLOBAL_VARIABLE_INTEL>,
    clEnqueueWriteGlobalVariableINTEL => copy::<CL_COMMAND_WRITE_GLOBAL_VARIABLE_INTEL>,
}

fn copy<const KIND: cl_command_type>(
    queue: Handle<Queue>,
    program: Handle<Program>,
    name: In<c_char>,
    blocking: cl_bool,
    size: usize,
    offset: usize,
    pointer: *mut c_void,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
    let executable = executable_for(&enqueue.queue, &*program.get()?)?;
    let name = name.c_str().ok_or_else(|| error!(CL_INVALID_VALUE, "name is null"))?.to_string_lossy();
    ensure!(!pointer.is_null(), CL_INVALID_VALUE, "ptr is null");

    let space = if enqueue.queue.device().memory().is_some() { Space::Device } else { Space::Host };
    let variable = Place { space, rect: Rect::linear(address(&executable, &name, offset, size)?, size) };
    let host = Place { space: Space::Host, rect: Rect::linear(pointer as usize, size) };
    let (from, to) = if KIND == CL_COMMAND_READ_GLOBAL_VARIABLE_INTEL { (variable, host) } else { (host, variable) };
    // SAFETY: the range lies within the variable, which the command keeps, and the application vouches for `ptr`.
    let operation = unsafe { Operation::copy_places(from, to) };
    enqueue.submit_on_memory(KIND, Box::new(VariableCopy { operation, _executable: executable }))
}

fn executable_for(queue: &Queue, program: &Program) -> Result<Arc<Executable>> {
    queue.context().check_same(program.context(), "the program")?;
    let executable = program.build_for(queue.device()).ok().and_then(|build| build.executable.clone());
    executable.ok_or_else(|| error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built for the queue's device"))
}

/// The device address of `size` bytes at `offset` in a variable.
fn address(executable: &Executable, name: &str, offset: usize, size: usize) -> Result<usize> {
    let found = executable.info().globals.host_variables.iter().find(|variable| variable.name == name);
    let variable =
        found.ok_or_else(|| error!(CL_INVALID_ARG_VALUE, "the program has no variable {name} for the host"))?;
    ensure!(
        offset.checked_add(size).is_some_and(|end| end as u64 <= variable.size),
        CL_INVALID_VALUE,
        "{size} bytes at offset {offset} do not lie within the {} bytes of {name}",
        variable.size
    );
    Ok((executable.globals_address() + variable.offset) as usize + offset)
}

struct VariableCopy {
    operation: Operation,
    /// It owns the variables.
    _executable: Arc<Executable>,
}

impl UsesMemory for VariableCopy {
    fn add_shared_use(&self, to: &mut SharedUse) {
        self.operation.add_shared_use(to);
    }
}

impl Command for VariableCopy {
    fn run(&self, execution: &Execution) -> Result<()> {
        self.operation.run(execution)
    }

    fn mode(&self, device: &Device) -> Mode {
        self.operation.mode(device)
    }

    fn bytes(&self) -> u64 {
        self.operation.bytes()
    }
}
