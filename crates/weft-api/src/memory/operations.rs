//! The memory commands that both queues and command buffers take, from their raw arguments.

use std::sync::Arc;

use weft_runtime::cl::*;
use weft_runtime::memory::{ImageRegion, Mem, Operation, Pattern, Size, Window};
use weft_runtime::{Queue, Result, ensure, error};

use super::object_for;
use crate::ffi::{Handle, HostMemory, In};

pub(super) fn window(origin: In<Size>, row_pitch: usize, slice_pitch: usize, name: &str) -> Result<Window> {
    Ok(Window { origin: origin.required(name)?, row_pitch, slice_pitch })
}

fn pattern_bytes(pattern: &In<u8>, size: usize) -> Result<&[u8]> {
    const MAX: usize = Pattern::MAX;
    ensure!(size <= MAX, CL_INVALID_VALUE, "pattern_size is {size}, but must be a power of two up to {MAX}");
    pattern.slice(size).ok_or_else(|| error!(CL_INVALID_VALUE, "pattern is null"))
}

pub(super) fn image_region<'a>(
    queue: &Queue,
    mem: &'a Arc<Mem>,
    origin: In<usize>,
    region: In<Size>,
) -> Result<ImageRegion<'a>> {
    let image = super::image::as_image(mem)?;
    image.check_device(queue.device())?;
    let origin = origin.slice(image.origin_length()).ok_or_else(|| error!(CL_INVALID_VALUE, "an origin is null"))?;
    ImageRegion::new(mem, image, origin, region.required("region")?)
}

pub(super) fn check_svm(queue: &Queue) -> Result<()> {
    ensure!(queue.device().info().svm != 0, CL_INVALID_OPERATION, "the queue's device has no shared virtual memory");
    Ok(())
}

/// Each side is a buffer and an offset.
pub fn copy_buffer(
    queue: &Queue,
    from: (Handle<Mem>, usize),
    to: (Handle<Mem>, usize),
    size: usize,
) -> Result<Operation> {
    Operation::copy_buffer((&object_for(queue, from.0)?, from.1), (&object_for(queue, to.0)?, to.1), size)
}

/// A buffer, an origin, a row pitch and a slice pitch.
pub type RectSide = (Handle<Mem>, In<Size>, usize, usize);

pub fn copy_buffer_rect(queue: &Queue, from: RectSide, to: RectSide, region: In<Size>) -> Result<Operation> {
    let (source, target) = (object_for(queue, from.0)?, object_for(queue, to.0)?);
    let (read, written) = (window(from.1, from.2, from.3, "src_origin")?, window(to.1, to.2, to.3, "dst_origin")?);
    Operation::copy_buffer_rect((&source, read), (&target, written), region.required("region")?)
}

pub fn fill_buffer(
    queue: &Queue,
    buffer: Handle<Mem>,
    pattern: In<u8>,
    pattern_size: usize,
    offset: usize,
    size: usize,
) -> Result<Operation> {
    Operation::fill_buffer(&object_for(queue, buffer)?, pattern_bytes(&pattern, pattern_size)?, offset, size)
}

/// An image and an origin.
pub type ImageSide = (Handle<Mem>, In<usize>);

pub fn copy_image(queue: &Queue, from: ImageSide, to: ImageSide, region: In<Size>) -> Result<Operation> {
    let (source, target) = (object_for(queue, from.0)?, object_for(queue, to.0)?);
    image_region(queue, &source, from.1, region)?.copy_to(&image_region(queue, &target, to.1, region)?)
}

pub fn copy_image_to_buffer(
    queue: &Queue,
    from: ImageSide,
    to: (Handle<Mem>, usize),
    region: In<Size>,
) -> Result<Operation> {
    let (image, buffer) = (object_for(queue, from.0)?, object_for(queue, to.0)?);
    image_region(queue, &image, from.1, region)?.copy_to_buffer(&buffer, to.1)
}

pub fn copy_buffer_to_image(
    queue: &Queue,
    from: (Handle<Mem>, usize),
    to: ImageSide,
    region: In<Size>,
) -> Result<Operation> {
    let (buffer, image) = (object_for(queue, from.0)?, object_for(queue, to.0)?);
    image_region(queue, &image, to.1, region)?.copy_from_buffer(&buffer, from.1)
}

pub fn fill_image(queue: &Queue, to: ImageSide, fill_color: In<u32>, region: In<Size>) -> Result<Operation> {
    let image = object_for(queue, to.0)?;
    let colour = match super::image::as_image(&image)?.format().order {
        CL_DEPTH => [fill_color.required("fill_color")?; 4],
        _ => fill_color.cast().required("fill_color")?,
    };
    image_region(queue, &image, to.1, region)?.fill(colour)
}

pub fn copy_svm(queue: &Queue, dst_ptr: HostMemory, src_ptr: HostMemory, size: usize) -> Result<Operation> {
    check_svm(queue)?;
    Operation::copy_shared(queue.context(), src_ptr.required("src_ptr")?, dst_ptr.required("dst_ptr")?, size)
}

pub fn fill_svm(
    queue: &Queue,
    svm_ptr: HostMemory,
    pattern: In<u8>,
    pattern_size: usize,
    size: usize,
) -> Result<Operation> {
    check_svm(queue)?;
    let to = svm_ptr.required("the pointer to fill")?;
    Operation::fill_shared(queue.context(), to, pattern_bytes(&pattern, pattern_size)?, size)
}
