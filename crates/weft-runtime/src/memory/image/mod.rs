//! Images: linear memory, and a descriptor for each mip level that tells kernels its shape.

mod commands;
mod create;
mod format;
mod requirements;
mod textures;

pub use commands::ImageRegion;
pub use create::ImageDescription;
pub use format::Format;
pub use requirements::Requirements;
use weft_abi::launch::ImageDescriptor;

use super::device::{DeviceAllocation, Residence};
use super::storage::Side;
use super::{Rect, Size};
use crate::cl::*;
use crate::device::ImageLimits;
use crate::sync::Mutex;
use crate::{Result, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum ImageType {
    D1 = CL_MEM_OBJECT_IMAGE1D,
    D1Buffer = CL_MEM_OBJECT_IMAGE1D_BUFFER,
    D1Array = CL_MEM_OBJECT_IMAGE1D_ARRAY,
    D2 = CL_MEM_OBJECT_IMAGE2D,
    D2Array = CL_MEM_OBJECT_IMAGE2D_ARRAY,
    D3 = CL_MEM_OBJECT_IMAGE3D,
}

impl ImageType {
    pub const ALL: [Self; 6] = [Self::D1, Self::D1Buffer, Self::D1Array, Self::D2, Self::D2Array, Self::D3];

    pub fn new(code: cl_mem_object_type) -> Result<Self> {
        let known = Self::ALL.into_iter().find(|image_type| image_type.code() == code);
        known.ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "image_type, {code:#x}, is not a type of image"))
    }

    pub fn code(self) -> cl_mem_object_type {
        self as _
    }

    /// The dimensions of one layer.
    pub fn dimensions(self) -> usize {
        match self {
            Self::D1 | Self::D1Buffer | Self::D1Array => 1,
            Self::D2 | Self::D2Array => 2,
            Self::D3 => 3,
        }
    }

    pub fn is_array(self) -> bool {
        matches!(self, Self::D1Array | Self::D2Array)
    }

    pub fn has_slices(self) -> bool {
        self.is_array() || self == Self::D3
    }

    /// The largest width, height, and depth or number of layers.
    fn largest(self, limits: &ImageLimits) -> Size {
        match self {
            Self::D1 => [limits.max_2d, 1, 1],
            Self::D1Buffer => [limits.max_buffer_pixels, 1, 1],
            Self::D1Array => [limits.max_2d, 1, limits.max_array_size],
            Self::D2 => [limits.max_2d, limits.max_2d, 1],
            Self::D2Array => [limits.max_2d, limits.max_2d, limits.max_array_size],
            Self::D3 => [limits.max_3d; 3],
        }
    }
}

pub struct Image {
    image_type: ImageType,
    format: Format,
    element_size: usize,
    /// Counted from the start of the image. The layers of every array are slices.
    levels: Vec<Rect>,
    /// As the application gave it, so zero or one where there is only the base level.
    declared_levels: u32,
    descriptors: Mutex<Descriptors>,
    textures: textures::Textures,
}

#[derive(Default)]
struct Descriptors {
    host: Option<Box<[ImageDescriptor]>>,
    cards: Vec<DeviceAllocation>,
}

impl Image {
    pub fn image_type(&self) -> ImageType {
        self.image_type
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// The base level's width, height, and depth or number of layers; 1 where the type has none.
    pub fn extent(&self) -> Size {
        self.extent_of(&self.levels[0])
    }

    pub fn row_pitch(&self) -> usize {
        self.levels[0].row_pitch
    }

    /// Zero where the type has no slices.
    pub fn slice_pitch(&self) -> usize {
        if self.image_type.has_slices() { self.levels[0].slice_pitch } else { 0 }
    }

    pub fn declared_levels(&self) -> u32 {
        self.declared_levels
    }

    /// The bytes of all levels, with the padding after the last row.
    pub fn size(&self) -> usize {
        self.levels.iter().map(|level| level.slice_pitch * level.size[2]).sum()
    }

    /// Whether a kernel parameter of `kind` takes this image.
    pub fn is_of_kind(&self, kind: weft_abi::program::ImageKind) -> bool {
        use weft_abi::program::ImageKind as Kind;
        let needs_depth = matches!(kind, Kind::D2Depth | Kind::D2ArrayDepth);
        let image_type = match kind {
            Kind::D1 => ImageType::D1,
            Kind::D1Buffer => ImageType::D1Buffer,
            Kind::D1Array => ImageType::D1Array,
            Kind::D2 | Kind::D2Depth => ImageType::D2,
            Kind::D2Array | Kind::D2ArrayDepth => ImageType::D2Array,
            Kind::D3 => ImageType::D3,
        };
        self.image_type == image_type && (!needs_depth || self.format.order == CL_DEPTH)
    }

    fn extent_of(&self, level: &Rect) -> Size {
        [level.size[0] / self.element_size, level.size[1], level.size[2]]
    }

    /// `data` is the image's address on that side, which never changes.
    pub(super) fn descriptor_address(&self, side: Side, data: u64) -> Result<u64> {
        let mut descriptors = self.descriptors.lock();
        let Some(card) = side else {
            return Ok(descriptors.host.get_or_insert_with(|| self.describe(data)).as_ptr() as u64);
        };
        if let Some(copy) = descriptors.cards.iter().find(|copy| copy.is_on(card)) {
            return Ok(copy.address() as u64);
        }
        let levels = self.describe(data);
        let copy = DeviceAllocation::new(card, Residence::Device, size_of_val(&*levels))?;
        let address = copy.address() as u64;
        // SAFETY: the allocation has the list's size.
        unsafe { card.upload(levels.as_ptr().cast(), address, size_of_val(&*levels))? };
        descriptors.cards.push(copy);
        Ok(address)
    }

    fn describe(&self, data: u64) -> Box<[ImageDescriptor]> {
        let describe = |level: &Rect| {
            let [width, height, slices] = self.extent_of(level).map(|size| size as u32);
            let (depth, array_size) = if self.image_type.is_array() { (1, slices) } else { (slices, 1) };
            ImageDescriptor {
                data: data + level.start as u64,
                row_pitch: level.row_pitch as u64,
                slice_pitch: level.slice_pitch as u64,
                width,
                height,
                depth,
                array_size,
                format: self.format.bits(),
                mip_levels: self.levels.len() as u32,
                textures: Default::default(),
            }
        };
        self.levels.iter().map(describe).collect()
    }
}
