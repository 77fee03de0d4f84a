//! Updating and querying recorded launches.

use std::collections::HashMap;
use std::sync::Arc;

use weft_runtime::cl::*;
use weft_runtime::program::{CommandBuffer, Configuration, Dispatch, Kernel};
use weft_runtime::{Queue, Result, ensure};

use super::arguments::{argument, exec_info, svm_pointer};
use super::launch::padded;
use crate::ffi::{Handle, In, InfoOut, Out};

entry_points! {
    ; extensions
    clUpdateMutableCommandsKHR => update,
    clGetMutableCommandInfoKHR => info,
}

c_structs!(Change);

/// `cl_mutable_dispatch_config_khr`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Change {
    command: Handle<Dispatch>,
    arg_count: u32,
    svm_arg_count: u32,
    exec_info_count: u32,
    dimensions: u32,
    args: In<Setting>,
    svm_args: In<Setting>,
    exec_infos: In<Setting>,
    offset: In<u64>,
    global: In<u64>,
    local: In<u64>,
}

/// `cl_mutable_dispatch_arg_khr` and `cl_mutable_dispatch_exec_info_khr`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Setting {
    index_or_name: u32,
    size: usize,
    value: In<u8>,
}

fn update(buffer: Handle<CommandBuffer>, count: u32, kinds: In<u32>, changes: In<In<Change>>) -> Result<()> {
    let buffer = buffer.get()?;
    buffer.check_updatable()?;
    let kinds = kinds.list(count, "config_types", CL_INVALID_VALUE)?;
    // Several changes may name one command.
    let mut changed = HashMap::new();
    for (change, &kind) in changes.list(count, "configs", CL_INVALID_VALUE)?.iter().zip(kinds) {
        ensure!(kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR, CL_INVALID_VALUE, "{kind} is no config type");
        let change = change.required("an element of configs")?;
        let dispatch = change.command.get()?;
        let belongs = Arc::ptr_eq(&dispatch.buffer()?, &buffer);
        ensure!(belongs, CL_INVALID_MUTABLE_COMMAND_KHR, "a command belongs to another command buffer");
        let current = || (dispatch.clone(), dispatch.configuration());
        change.apply(&dispatch, &mut changed.entry(change.command.address()).or_insert_with(current).1)?;
    }
    buffer.update(changed.into_values().collect())
}

impl Change {
    fn apply(&self, dispatch: &Dispatch, Configuration { grid, arguments }: &mut Configuration) -> Result<()> {
        for (changes, field, name) in [
            (!self.offset.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "global offset"),
            (!self.global.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, "global size"),
            (!self.local.is_null(), CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, "local size"),
            (self.arg_count > 0 || self.svm_arg_count > 0, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, "arguments"),
            (self.exec_info_count > 0, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR, "execution information"),
        ] {
            ensure!(!changes || dispatch.updatable & field != 0, CL_INVALID_OPERATION, "its {name} cannot be updated");
        }
        let dimensions = grid.dimensions;
        let unchanged = [0, dimensions].contains(&(self.dimensions as usize));
        ensure!(unchanged, CL_INVALID_OPERATION, "work_dim is {}, but was recorded as {dimensions}", self.dimensions);
        grid.offset = padded(self.offset, dimensions, 0).unwrap_or(grid.offset);
        grid.global = padded(self.global, dimensions, 1).unwrap_or(grid.global);
        grid.local = padded(self.local, dimensions, 1).or(grid.local);

        let kernel = &dispatch.kernel;
        for Setting { index_or_name: index, size, value } in
            self.args.list(self.arg_count, "arg_list", CL_INVALID_VALUE)?
        {
            arguments.set(kernel, *index, argument(kernel, *index, *size, value)?)?;
        }
        for setting in self.svm_args.list(self.svm_arg_count, "arg_svm_list", CL_INVALID_VALUE)? {
            arguments.set(kernel, setting.index_or_name, svm_pointer(kernel, setting.value.as_ptr().cast())?)?;
        }
        for setting in self.exec_infos.list(self.exec_info_count, "exec_info_list", CL_INVALID_VALUE)? {
            arguments.add_reach(exec_info(kernel, setting.index_or_name, setting.size, setting.value)?);
        }
        Ok(())
    }
}

fn info(command: Handle<Dispatch>, name: u32, size: usize, value: Out<u8>, size_ret: Out<usize>) -> Result<()> {
    let dispatch = command.get()?;
    let (buffer, grid) = (dispatch.buffer()?, dispatch.configuration().grid);
    let local = grid.local.unwrap_or_default();
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR: &Arc<Queue> = buffer.queue(),
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR: &Arc<CommandBuffer> = &buffer,
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR: cl_command_type = CL_COMMAND_NDRANGE_KERNEL,
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR: &[cl_command_properties_khr] = &dispatch.properties,
        CL_MUTABLE_DISPATCH_KERNEL_KHR: &Arc<Kernel> = &dispatch.kernel,
        CL_MUTABLE_DISPATCH_DIMENSIONS_KHR: cl_uint = grid.dimensions as cl_uint,
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR: &[u64] = &grid.offset[..grid.dimensions],
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR: &[u64] = &grid.global[..grid.dimensions],
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR: &[u64] = &local[..grid.dimensions],
    })
}
