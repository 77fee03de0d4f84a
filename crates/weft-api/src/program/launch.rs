//! Launching kernels.

use weft_runtime::cl::*;
use weft_runtime::program::{Grid, Kernel};
use weft_runtime::{Queue, Result, command, ensure};

use crate::enqueue::{Enqueue, EventOut, WaitList, host_queue};
use crate::ffi::{Handle, In, Out};

entry_points! {
    clEnqueueNDRangeKernel => enqueue_nd_range,
    clEnqueueTask => enqueue_task,
    clGetKernelSuggestedLocalWorkSize => suggested_local_size,
    ; extensions
    clGetKernelSuggestedLocalWorkSizeKHR => suggested_local_size,
}

fn enqueue_nd_range(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: u32,
    offset: In<u64>,
    global: In<u64>,
    local: In<u64>,
    wait_count: u32,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    submit(enqueue, CL_COMMAND_NDRANGE_KERNEL, &*kernel.get()?, grid(dimensions, offset, global, local)?)
}

fn enqueue_task(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    wait_count: u32,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    submit(Enqueue::new(queue, wait_count, wait_list, event)?, CL_COMMAND_TASK, &*kernel.get()?, Grid::TASK)
}

fn submit(enqueue: Enqueue, kind: cl_command_type, kernel: &Kernel, grid: Grid) -> Result<()> {
    match kernel.launch(&enqueue.queue, grid, None)? {
        Some(launch) => enqueue.submit_on_memory(kind, launch),
        None => enqueue.submit(kind, command::nothing()),
    }
}

fn suggested_local_size(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: u32,
    offset: In<u64>,
    global: In<u64>,
    suggested: Out<u64>,
) -> Result<()> {
    let (queue, kernel) = (host_queue(queue)?, kernel.get()?);
    let grid = grid(dimensions, offset, global, global)?;
    ensure!(!suggested.is_null(), CL_INVALID_VALUE, "suggested_local_work_size is null");
    suggested.write_all(kernel.suggested_local_size(&queue, grid)?.into_iter().take(grid.dimensions));
    Ok(())
}

/// A null global size is an empty range.
pub(super) fn grid(dimensions: u32, offset: In<u64>, global: In<u64>, local: In<u64>) -> Result<Grid> {
    ensure!((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION, "work_dim is {dimensions}, not from 1 to 3");
    let dimensions = dimensions as usize;
    let (offset, global) = (padded(offset, dimensions, 0), padded(global, dimensions, 1));
    let local = padded(local, dimensions, 1);
    Ok(Grid { dimensions, offset: offset.unwrap_or_default(), global: global.unwrap_or_default(), local })
}

/// `dimensions` values, and `rest` in the other dimensions; `None` for a null pointer.
pub(super) fn padded(values: In<u64>, dimensions: usize, rest: u64) -> Option<[u64; 3]> {
    let values = values.slice(dimensions)?;
    Some([0, 1, 2].map(|d| values.get(d).copied().unwrap_or(rest)))
}
