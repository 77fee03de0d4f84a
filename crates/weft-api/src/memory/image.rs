//! Creating images, and queries about them.

use std::sync::Arc;

use weft_runtime::cl::*;
use weft_runtime::memory::{Format, Image, ImageDescription, ImageType, Mem, MemFlags, Requirements};
use weft_runtime::{Context, Result, ensure, error};

use super::{Pointer, creation};
use crate::ffi::{Handle, In, InfoOut, Out};

entry_points! {
    clCreateImage => create_image,
    clCreateImageWithProperties => create_image_with_properties,
    clCreateImage2D => create_image_2d,
    clCreateImage3D => create_image_3d,
    clGetImageInfo => get_info,
    clGetSupportedImageFormats => get_supported_formats,
    ; extensions
    clGetImageRequirementsInfoEXT => get_requirements,
}

c_structs!(RawDescription);

/// `cl_image_desc`.
#[derive(Clone, Copy)]
#[repr(C)]
struct RawDescription {
    image_type: cl_mem_object_type,
    /// The width, height, depth and array size.
    sizes: [usize; 4],
    /// Of a row and of a slice.
    pitches: [usize; 2],
    mip_levels: cl_uint,
    samples: cl_uint,
    parent: Handle<Mem>,
}

impl RawDescription {
    fn plain(image_type: cl_mem_object_type, sizes: [usize; 4], pitches: [usize; 2]) -> Self {
        Self { image_type, sizes, pitches, mip_levels: 0, samples: 0, parent: Handle::NULL }
    }

    fn check(self) -> Result<ImageDescription> {
        let Self { sizes: [width, height, depth, array_size], pitches: [row_pitch, slice_pitch], .. } = self;
        let (image_type, mip_levels, samples) = (ImageType::new(self.image_type)?, self.mip_levels, self.samples);
        let parent = self.parent.optional().map_err(|error| error.with_code(CL_INVALID_IMAGE_DESCRIPTOR))?;
        Ok(ImageDescription {
            image_type,
            width,
            height,
            depth,
            array_size,
            row_pitch,
            slice_pitch,
            mip_levels,
            samples,
            parent,
        })
    }
}

pub(super) fn as_image(mem: &Mem) -> Result<&Image> {
    mem.as_image().ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "an image is needed, not a buffer or a pipe"))
}

fn create(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: Option<RawDescription>,
    host_ptr: Pointer,
) -> Result<Arc<Mem>> {
    let creation = creation(context, properties, &[], flags, host_ptr)?;
    let format = format.read().ok_or_else(|| error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is null"))?;
    let format = checked_format(format)?;
    let description = description.ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is null"))?.check()?;
    // SAFETY: the specification makes the application keep `host_ptr` valid.
    unsafe { Mem::image(creation, format, &description).map(Arc::new) }
}

fn create_image(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<RawDescription>,
    host_ptr: Pointer,
) -> Result<Arc<Mem>> {
    create(context, In::NULL, flags, format, description.read(), host_ptr)
}

fn create_image_with_properties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<RawDescription>,
    host_ptr: Pointer,
) -> Result<Arc<Mem>> {
    create(context, properties, flags, format, description.read(), host_ptr)
}

/// The calls of OpenCL 1.0 have no descriptor to blame.
fn without_descriptor(result: Result<Arc<Mem>>) -> Result<Arc<Mem>> {
    result.map_err(|error| match error.code() {
        CL_INVALID_IMAGE_DESCRIPTOR => error.with_code(CL_INVALID_IMAGE_SIZE),
        _ => error,
    })
}

fn create_image_2d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host_ptr: Pointer,
) -> Result<Arc<Mem>> {
    let description = RawDescription::plain(CL_MEM_OBJECT_IMAGE2D, [width, height, 0, 0], [row_pitch, 0]);
    without_descriptor(create(context, In::NULL, flags, format, Some(description), host_ptr))
}

fn create_image_3d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host_ptr: Pointer,
) -> Result<Arc<Mem>> {
    context.get()?;
    ensure!(depth > 1, CL_INVALID_IMAGE_SIZE, "image_depth is {depth}, but must be above 1");
    let description = RawDescription::plain(CL_MEM_OBJECT_IMAGE3D, [width, height, depth, 0], [row_pitch, slice_pitch]);
    without_descriptor(create(context, In::NULL, flags, format, Some(description), host_ptr))
}

fn get_info(mem: Handle<Mem>, name: cl_image_info, size: usize, value: Out<u8>, size_ret: Out<usize>) -> Result<()> {
    let mem = mem.get()?;
    let image = as_image(&mem)?;
    let (image_type, format, [width, height, slices]) = (image.image_type(), image.format(), image.extent());
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_IMAGE_FORMAT: [cl_uint; 2] = [format.order, format.data_type],
        CL_IMAGE_ELEMENT_SIZE: usize = format.element_size(),
        CL_IMAGE_ROW_PITCH: usize = image.row_pitch(),
        CL_IMAGE_SLICE_PITCH: usize = image.slice_pitch(),
        CL_IMAGE_WIDTH: usize = width,
        CL_IMAGE_HEIGHT: usize = if image_type.dimensions() > 1 { height } else { 0 },
        CL_IMAGE_DEPTH: usize = if image_type.dimensions() > 2 { slices } else { 0 },
        CL_IMAGE_ARRAY_SIZE: usize = if image_type.is_array() { slices } else { 0 },
        CL_IMAGE_BUFFER: Handle<Mem> = Handle::or_null(mem.parent().filter(|parent| parent.is_buffer())),
        CL_IMAGE_NUM_MIP_LEVELS: cl_uint = image.declared_levels(),
        CL_IMAGE_NUM_SAMPLES: cl_uint = 0,
    })
}

fn checked_format(format: cl_image_format) -> Result<Format> {
    Format::new(format.image_channel_order, format.image_channel_data_type)
}

fn get_supported_formats(
    context: Handle<Context>,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    room: cl_uint,
    formats: Out<cl_image_format>,
    count: Out<cl_uint>,
) -> Result<()> {
    let context = context.get()?;
    MemFlags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let image_type = ImageType::new(image_type).map_err(|error| error.with_code(CL_INVALID_VALUE))?;
    ensure!(room != 0 || formats.is_null(), CL_INVALID_VALUE, "num_entries is 0 but image_formats is not null");
    let supported = || Format::supported(image_type).filter(|_| context.has_images());
    formats.write_all(supported().take(room as usize).map(|format| cl_image_format {
        image_channel_order: format.order,
        image_channel_data_type: format.data_type,
    }));
    count.write(supported().count() as cl_uint);
    Ok(())
}

fn get_requirements(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<RawDescription>,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> Result<()> {
    let creation = creation(context, properties, &[], flags & !CL_MEM_KERNEL_READ_AND_WRITE, std::ptr::null_mut())?;
    let format = format.read().map(checked_format).transpose()?;
    let description = description.read().filter(|raw| raw.image_type != 0).map(RawDescription::check).transpose()?;
    let needs = Requirements { context: &creation.context, format, description };
    let narrow = |size: usize| cl_uint::try_from(size).unwrap_or(cl_uint::MAX);
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_IMAGE_REQUIREMENTS_BASE_ADDRESS_ALIGNMENT_EXT: usize = needs.alignment()?,
        CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT: usize = needs.alignment()?,
        CL_IMAGE_REQUIREMENTS_SLICE_PITCH_ALIGNMENT_EXT: usize = needs.alignment()?,
        CL_IMAGE_REQUIREMENTS_SIZE_EXT: usize = needs.size()?,
        CL_IMAGE_REQUIREMENTS_MAX_WIDTH_EXT: cl_uint = narrow(needs.max_width()?),
        CL_IMAGE_REQUIREMENTS_MAX_HEIGHT_EXT: cl_uint = narrow(needs.max_height()?),
        CL_IMAGE_REQUIREMENTS_MAX_DEPTH_EXT: cl_uint = narrow(needs.max_depth()?),
        CL_IMAGE_REQUIREMENTS_MAX_ARRAY_SIZE_EXT: cl_uint = narrow(needs.max_array_size()?),
    })
}
