//! Pipes. The host only sets one up; kernels do the rest.

use std::sync::Arc;

use weft_abi::pipe::PipeHeader;

use super::buffer::largest_allocation;
use super::{Creation, Mem, MemFlags, MemKind};
use crate::cl::*;
use crate::{Context, Result, ensure};

#[derive(Clone, Copy, Debug)]
pub struct Pipe {
    pub packet_size: u32,
    pub max_packets: u32,
}

impl Mem {
    pub fn pipe(context: Arc<Context>, flags: cl_mem_flags, pipe: Pipe) -> Result<Self> {
        const ALLOWED: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
        let Pipe { packet_size, max_packets } = pipe;
        let largest = context.devices().iter().map(|device| device.info().max_pipe_packet).max().unwrap_or(0);
        ensure!(largest != 0, CL_INVALID_OPERATION, "no device of the context has pipes");
        ensure!(
            flags & !ALLOWED == 0,
            CL_INVALID_VALUE,
            "flags may only have CL_MEM_READ_WRITE and CL_MEM_HOST_NO_ACCESS"
        );
        ensure!(
            (1..=largest).contains(&packet_size) && max_packets != 0,
            CL_INVALID_PIPE_SIZE,
            "a pipe needs at least one packet, of 1 to {largest} bytes"
        );
        let header = PipeHeader::new(packet_size, max_packets);
        let (size, limit) = (header.total_size() as usize, largest_allocation(&context));
        ensure!(size <= limit, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the pipe takes {size} bytes; the limit is {limit}");

        let flags = MemFlags::new(if flags == 0 { ALLOWED } else { flags })?;
        let creation = Creation { context, flags, properties: Vec::new(), host_pointer: 0 };
        // SAFETY: there is no host pointer.
        let mem = unsafe { creation.allocate(MemKind::Pipe(pipe), size)? };
        let state = 0..size - packet_size as usize * max_packets as usize;
        let (_, start) = mem.store.storage.acquire(None, state.clone(), super::storage::Intent::Replace)?;
        // SAFETY: the host's copy is new, aligned, and starts with the header and the states.
        unsafe {
            std::ptr::write_bytes(start as *mut u8, 0, state.len());
            (start as *mut PipeHeader).write(header);
        }
        Ok(mem)
    }
}
