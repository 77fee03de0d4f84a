//! What the tests of memory share.

use crate::prelude::*;

/// Enqueues a command that waits for nothing, and gives its event. The last three arguments are left out.
macro_rules! enqueue {
    ($function:ident($($argument:expr),* $(,)?)) => {
        Event::of(|event| call!($function($($argument,)* 0, null(), event)))
    };
}

/// As `enqueue!`, for a command that must be refused with the given code.
macro_rules! refused {
    ($code:expr, $function:ident($($argument:expr),* $(,)?)) => {
        expect!($code, $function($($argument,)* 0, null(), null_mut()))
    };
}

pub fn void<T>(values: &[T]) -> *mut c_void {
    values.as_ptr().cast_mut().cast()
}

pub fn void_mut<T>(values: &mut [T]) -> *mut c_void {
    values.as_mut_ptr().cast()
}

/// The values at a pointer that a map or an allocation gave.
pub fn mapped<'a, T: Plain>(pointer: *mut c_void, length: usize) -> &'a mut [T] {
    // SAFETY: the tests ask only for what they have mapped or allocated, and stop before they give it back.
    unsafe { std::slice::from_raw_parts_mut(pointer.cast(), length) }
}

pub fn sub_buffer<T: Plain>(parent: &Mem, flags: cl_mem_flags, origin: usize, size: usize) -> Buffer<T> {
    let region = [origin, size];
    let handle = create!(clCreateSubBuffer(parent.raw(), flags, CL_BUFFER_CREATE_TYPE_REGION, void(&region)));
    Buffer::from_mem(Mem::own(handle))
}

/// What the origins of sub-buffers must be multiples of.
pub fn alignment(device: Device) -> usize {
    device.info::<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) as usize / 8
}

/// The index of each element of a box, row by row.
pub fn box_indices(origin: [usize; 3], size: [usize; 3], pitches: [usize; 2]) -> impl Iterator<Item = usize> {
    let slices = (origin[2]..origin[2] + size[2]).map(move |z| z * pitches[1]);
    let rows = slices.flat_map(move |slice| (origin[1]..origin[1] + size[1]).map(move |y| slice + y * pitches[0]));
    rows.flat_map(move |row| row + origin[0]..row + origin[0] + size[0])
}

pub fn format(order: cl_channel_order, data_type: cl_channel_type) -> cl_image_format {
    cl_image_format { image_channel_order: order, image_channel_data_type: data_type }
}

/// `extent` is as a region has it: the layers follow the last spatial dimension.
pub fn description(image_type: cl_mem_object_type, extent: [usize; 3]) -> cl_image_desc {
    let [image_width, second, third] = extent;
    let (image_height, image_depth, image_array_size) = match image_type {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => (0, 0, second),
        CL_MEM_OBJECT_IMAGE2D => (second, 0, 0),
        CL_MEM_OBJECT_IMAGE2D_ARRAY => (second, 0, third),
        CL_MEM_OBJECT_IMAGE3D => (second, third, 0),
        _ => (0, 0, 0),
    };
    // SAFETY: all zeros is the description with no pitches, no levels and no parent.
    let rest = unsafe { std::mem::zeroed() };
    cl_image_desc { image_type, image_width, image_height, image_depth, image_array_size, ..rest }
}

/// A read-write image, with a copy of `texels` unless there are none.
pub fn image<T>(cl: &Cl, format: cl_image_format, description: cl_image_desc, texels: &[T]) -> Mem {
    let (flags, from) = if texels.is_empty() { (0, null_mut()) } else { (CL_MEM_COPY_HOST_PTR, void(texels)) };
    Mem::own(create!(clCreateImage(cl.context.raw(), flags, &format, &description, from)))
}

pub fn read_image<T: Plain>(cl: &Cl, image: &Mem, origin: [usize; 4], region: [usize; 3]) -> Vec<T> {
    let bytes = region.iter().product::<usize>() * info!(usize, clGetImageInfo(image.raw(), CL_IMAGE_ELEMENT_SIZE));
    let mut values = vec![T::zeroed(); bytes / size_of::<T>()];
    let to = void_mut(&mut values);
    enqueue!(clEnqueueReadImage(cl.queue.raw(), image.raw(), CL_TRUE, origin.as_ptr(), region.as_ptr(), 0, 0, to));
    values
}
