//! The commands on images.

use weft_runtime::cl::*;
use weft_runtime::memory::{MapFlags, Mem, Size};
use weft_runtime::{Queue, Result, ensure};

use super::image::as_image;
use super::operations::{self, image_region};
use super::{Pointer, object_for, submit, submit_map};
use crate::enqueue::{Enqueue, EventOut, WaitList};
use crate::ffi::{Handle, HostMemory, In, Out};

entry_points! {
    clEnqueueReadImage => read,
    clEnqueueWriteImage => write,
    clEnqueueCopyImage => copy,
    clEnqueueCopyImageToBuffer => copy_to_buffer,
    clEnqueueCopyBufferToImage => copy_from_buffer,
    clEnqueueFillImage => fill,
    clEnqueueMapImage => map,
}

fn read(
    queue: Handle<Queue>,
    image: Handle<Mem>,
    blocking: cl_bool,
    origin: In<usize>,
    region: In<Size>,
    row_pitch: usize,
    slice_pitch: usize,
    ptr: HostMemory,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
    let image = object_for(&enqueue.queue, image)?;
    let part = image_region(&enqueue.queue, &image, origin, region)?;
    submit(enqueue, CL_COMMAND_READ_IMAGE, part.read(ptr.required("ptr")?, row_pitch, slice_pitch)?)
}

fn write(
    queue: Handle<Queue>,
    image: Handle<Mem>,
    blocking: cl_bool,
    origin: In<usize>,
    region: In<Size>,
    row_pitch: usize,
    slice_pitch: usize,
    ptr: HostMemory,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
    let image = object_for(&enqueue.queue, image)?;
    let part = image_region(&enqueue.queue, &image, origin, region)?;
    submit(enqueue, CL_COMMAND_WRITE_IMAGE, part.write(ptr.required("ptr")?, row_pitch, slice_pitch)?)
}

fn copy(
    queue: Handle<Queue>,
    src: Handle<Mem>,
    dst: Handle<Mem>,
    src_origin: In<usize>,
    dst_origin: In<usize>,
    region: In<Size>,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    let operation = operations::copy_image(&enqueue.queue, (src, src_origin), (dst, dst_origin), region)?;
    submit(enqueue, CL_COMMAND_COPY_IMAGE, operation)
}

fn copy_to_buffer(
    queue: Handle<Queue>,
    src: Handle<Mem>,
    dst: Handle<Mem>,
    src_origin: In<usize>,
    region: In<Size>,
    dst_offset: usize,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    let operation = operations::copy_image_to_buffer(&enqueue.queue, (src, src_origin), (dst, dst_offset), region)?;
    submit(enqueue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, operation)
}

fn copy_from_buffer(
    queue: Handle<Queue>,
    src: Handle<Mem>,
    dst: Handle<Mem>,
    src_offset: usize,
    dst_origin: In<usize>,
    region: In<Size>,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    let operation = operations::copy_buffer_to_image(&enqueue.queue, (src, src_offset), (dst, dst_origin), region)?;
    submit(enqueue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, operation)
}

fn fill(
    queue: Handle<Queue>,
    image: Handle<Mem>,
    fill_color: In<u32>,
    origin: In<usize>,
    region: In<Size>,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
    let operation = operations::fill_image(&enqueue.queue, (image, origin), fill_color, region)?;
    submit(enqueue, CL_COMMAND_FILL_IMAGE, operation)
}

fn map(
    queue: Handle<Queue>,
    image: Handle<Mem>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: In<usize>,
    region: In<Size>,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> Result<Pointer> {
    let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
    let image = object_for(&enqueue.queue, image)?;
    let part = image_region(&enqueue.queue, &image, origin, region)?;
    let flags = MapFlags::new(flags)?;
    flags.check_against(image.flags())?;
    ensure!(!row_pitch.is_null(), CL_INVALID_VALUE, "image_row_pitch is null");
    let has_slices = as_image(&image)?.image_type().has_slices();
    ensure!(
        !has_slices || !slice_pitch.is_null(),
        CL_INVALID_VALUE,
        "image_slice_pitch is null for an array or a 3D image"
    );
    let mapped = part.map(flags)?;
    row_pitch.write(mapped.row_pitch);
    slice_pitch.write(mapped.slice_pitch);
    submit_map(enqueue, CL_COMMAND_MAP_IMAGE, &image, mapped)
}
