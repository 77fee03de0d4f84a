//! Pipes.

use std::sync::Arc;

use weft_runtime::cl::*;
use weft_runtime::memory::{Mem, Pipe};
use weft_runtime::{Context, Result, ensure, error};

use crate::ffi::{Handle, In, InfoOut, Out};

entry_points! {
    clCreatePipe => create_pipe,
    clGetPipeInfo => get_info,
}

fn create_pipe(
    context: Handle<Context>,
    flags: cl_mem_flags,
    packet_size: cl_uint,
    max_packets: cl_uint,
    properties: In<cl_pipe_properties>,
) -> Result<Arc<Mem>> {
    let context = context.get()?;
    ensure!(properties.is_null(), CL_INVALID_VALUE, "properties must be null");
    Mem::pipe(context, flags, Pipe { packet_size, max_packets }).map(Arc::new)
}

fn get_info(mem: Handle<Mem>, name: cl_pipe_info, size: usize, value: Out<u8>, size_ret: Out<usize>) -> Result<()> {
    let mem = mem.get()?;
    let pipe = mem.as_pipe().ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "the memory object is not a pipe"))?;
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_PIPE_PACKET_SIZE: cl_uint = pipe.packet_size,
        CL_PIPE_MAX_PACKETS: cl_uint = pipe.max_packets,
        CL_PIPE_PROPERTIES: &[cl_pipe_properties] = &[],
    })
}
