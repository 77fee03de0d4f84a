//! Checks an image's description and lays the image out.

use std::sync::Arc;

use super::{Format, Image, ImageType};
use crate::cl::*;
use crate::device::ImageLimits;
use crate::memory::buffer::largest_allocation;
use crate::memory::{Creation, Mem, MemKind, Rect, Size};
use crate::{Context, Result, ensure, error};

/// The specification sets no limit, so levels may go on after the first that is one pixel.
const MAX_LEVELS: u32 = 32;

/// `cl_image_desc`. Fields that the type does not use may hold anything.
#[derive(Clone)]
pub struct ImageDescription {
    pub image_type: ImageType,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    pub array_size: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
    pub mip_levels: u32,
    pub samples: u32,
    /// The buffer or image whose memory the image shows.
    pub parent: Option<Arc<Mem>>,
}

/// The limits of each device of `context` that has images.
pub(super) fn limits(context: &Context) -> impl Iterator<Item = &ImageLimits> {
    context.devices().iter().map(|device| &device.info().images).filter(|limits| limits.max_2d != 0)
}

impl Context {
    pub fn has_images(&self) -> bool {
        limits(self).next().is_some()
    }
}

pub(super) fn fits(extent: Size, image_type: ImageType, limits: &ImageLimits) -> bool {
    extent.iter().zip(image_type.largest(limits)).all(|(size, largest)| (1..=largest).contains(size))
}

impl ImageDescription {
    pub(super) fn extent(&self) -> Size {
        let height = if self.image_type.dimensions() > 1 { self.height } else { 1 };
        let depth = if self.image_type == ImageType::D3 { self.depth } else { 1 };
        [self.width, height, if self.image_type.is_array() { self.array_size } else { depth }]
    }

    /// `pitched` says whether the memory is the application's, so that it may choose the pitches.
    pub(super) fn lay_out(&self, context: &Context, format: Format, pitched: bool) -> Result<Image> {
        let (image_type, extent, element_size) = (self.image_type, self.extent(), format.element_size());
        ensure!(
            limits(context).any(|limits| fits(extent, image_type, limits)),
            CL_INVALID_IMAGE_SIZE,
            "no device has such images of {} by {} by {} pixels",
            extent[0],
            extent[1],
            extent[2]
        );
        ensure!(self.samples == 0, CL_INVALID_IMAGE_DESCRIPTOR, "num_samples must be zero");
        let mut levels = vec![self.base_level(element_size, pitched)?];
        if self.mip_levels > 1 {
            ensure!(
                !pitched && format.order != CL_DEPTH,
                CL_INVALID_IMAGE_DESCRIPTOR,
                "a mipmapped image can have no host_ptr, no mem_object and no depth format"
            );
            let asked = self.mip_levels;
            ensure!(asked <= MAX_LEVELS, CL_INVALID_IMAGE_DESCRIPTOR, "num_mip_levels is {asked}, over {MAX_LEVELS}");
            for level in 1..asked as usize {
                let [width, height, depth] = extent.map(|size| (size >> level).max(1));
                let size = [width * element_size, height, if image_type.is_array() { extent[2] } else { depth }];
                let start = levels[level - 1].span().end;
                levels.push(Rect { start, size, row_pitch: size[0], slice_pitch: size[0] * height });
            }
        }
        let (declared_levels, (descriptors, textures)) = (self.mip_levels, Default::default());
        Ok(Image { image_type, format, element_size, levels, declared_levels, descriptors, textures })
    }

    fn base_level(&self, element_size: usize, pitched: bool) -> Result<Rect> {
        let [width, height, slices] = self.extent();
        let given_slice_pitch = if self.image_type.has_slices() { self.slice_pitch } else { 0 };
        ensure!(
            pitched || (self.row_pitch, given_slice_pitch) == (0, 0),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "the pitches must be zero where there is neither a host_ptr nor a mem_object"
        );
        let row = width * element_size;
        ensure!(
            self.row_pitch == 0 || self.row_pitch >= row && self.row_pitch.is_multiple_of(element_size),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "image_row_pitch is {}, but must be at least {row} and a multiple of {element_size}",
            self.row_pitch
        );
        let row_pitch = self.row_pitch.max(row);
        let rows = row_pitch.saturating_mul(height);
        ensure!(
            given_slice_pitch == 0 || given_slice_pitch >= rows && given_slice_pitch.is_multiple_of(row_pitch),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "image_slice_pitch is {given_slice_pitch}, but must be at least {rows} and a multiple of {row_pitch}"
        );
        let slice_pitch = given_slice_pitch.max(rows);
        let addressable = slice_pitch.checked_mul(slices).is_some_and(|size| size <= isize::MAX as usize);
        ensure!(addressable, CL_INVALID_IMAGE_SIZE, "the pitches make the image larger than the address space");
        Ok(Rect { start: 0, size: [row, height, slices], row_pitch, slice_pitch })
    }
}

impl Mem {
    /// # Safety
    /// A host pointer must be valid for the whole image; under `CL_MEM_USE_HOST_PTR`, as long as the image lives.
    pub unsafe fn image(creation: Creation, format: Format, description: &ImageDescription) -> Result<Self> {
        let context = &creation.context;
        ensure!(context.has_images(), CL_INVALID_OPERATION, "no device of the context has images");
        ensure!(
            Format::supported(description.image_type).any(|supported| supported == format),
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "images of this type cannot have the channel order {:#x} with the channel type {:#x}",
            format.order,
            format.data_type
        );
        if let Some(parent) = &description.parent {
            return view(creation, format, description, parent);
        }
        creation.contents()?;
        let needs_buffer = description.image_type == ImageType::D1Buffer;
        ensure!(!needs_buffer, CL_INVALID_IMAGE_DESCRIPTOR, "a 1D image buffer needs a mem_object");
        let image = description.lay_out(context, format, creation.host_pointer != 0)?;
        let (size, limit) = (image.span(), largest_allocation(context));
        ensure!(size <= limit, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the image takes {size} bytes; the limit is {limit}");
        // SAFETY: the caller's promise.
        unsafe { creation.allocate(MemKind::Image(Box::new(image)), size) }
    }
}

impl Image {
    /// The bytes up to the last texel. The application's memory may end there.
    fn span(&self) -> usize {
        self.levels[self.levels.len() - 1].span().end
    }
}

fn view(creation: Creation, format: Format, description: &ImageDescription, parent: &Arc<Mem>) -> Result<Mem> {
    let context = &creation.context;
    let same_context = context.check_same(parent.context(), "mem_object");
    same_context.map_err(|error| error.with_code(CL_INVALID_IMAGE_DESCRIPTOR))?;
    creation.flags.inherit(parent.flags())?;
    creation.contents()?;
    ensure!(
        creation.flags.is_immutable() || !parent.flags().is_immutable(),
        CL_INVALID_VALUE,
        "an image of an immutable object needs CL_MEM_IMMUTABLE_EXT"
    );
    let image = match parent.kind() {
        MemKind::Buffer => of_buffer(context, format, description, parent)?,
        MemKind::Image(original) => of_image(context, format, description, original)?,
        MemKind::Pipe(_) => return Err(error!(CL_INVALID_IMAGE_DESCRIPTOR, "mem_object is a pipe")),
    };
    let range = 0..image.span();
    creation.view(MemKind::Image(Box::new(image)), parent, range)
}

/// Kernels need no alignment but that of a texel, whatever the device's queries recommend.
fn of_buffer(context: &Context, format: Format, description: &ImageDescription, buffer: &Mem) -> Result<Image> {
    let element_size = format.element_size();
    ensure!(
        [description.row_pitch, description.slice_pitch, buffer.host_pointer().unwrap_or(0)]
            .iter()
            .all(|bytes| bytes.is_multiple_of(element_size)),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "the pitches and the buffer's host_ptr must be multiples of the size of a pixel, {element_size}"
    );
    let image = description.lay_out(context, format, true)?;
    let (needed, size) = (image.size(), buffer.size());
    ensure!(needed <= size, CL_INVALID_IMAGE_SIZE, "the image takes {needed} bytes, but its buffer has {size}");
    Ok(image)
}

fn of_image(context: &Context, format: Format, description: &ImageDescription, original: &Image) -> Result<Image> {
    ensure!(
        (description.image_type, original.image_type) == (ImageType::D2, ImageType::D2)
            && description.extent() == original.extent()
            && [0, original.row_pitch()].contains(&description.row_pitch)
            && description.mip_levels.max(1) as usize == original.levels.len(),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "an image made from an image must be 2D, and have the same description"
    );
    ensure!(
        format.can_view(original.format),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "an image made from an image must have the same channel type and a compatible channel order"
    );
    let pitched = original.levels.len() == 1;
    let row_pitch = if pitched { original.row_pitch() } else { 0 };
    ImageDescription { row_pitch, ..description.clone() }.lay_out(context, format, pitched)
}
