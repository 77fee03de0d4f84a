//! The commands on images, each as a copy or a fill of a region of bytes.

use std::sync::Arc;

use super::create::fits;
use super::{Image, ImageType};
use crate::memory::operation::{Area, Kind};
use crate::memory::{HostPointer, MapFlags, Mapped, Mem, Operation, Rect, Size};
use crate::{Device, Result, ensure, error};

/// A checked part of one level of an image.
pub struct ImageRegion<'a> {
    mem: &'a Arc<Mem>,
    image: &'a Image,
    /// Counted from the start of the image. The layers of a 1D array are its rows here, as they are in `region`.
    rect: Rect,
}

impl Image {
    /// How many numbers an origin has: a fourth is needed where the mip level has no other place.
    pub fn origin_length(&self) -> usize {
        if self.levels.len() > 1 { 3.max(self.coordinates() + 1) } else { 3 }
    }

    fn coordinates(&self) -> usize {
        self.image_type.dimensions() + usize::from(self.image_type.is_array())
    }

    /// Refuses an image that is too large for `device`, though another device of its context takes it.
    pub fn check_device(&self, device: &Device) -> Result<()> {
        let limits = &device.info().images;
        ensure!(limits.max_2d != 0, CL_INVALID_OPERATION, "the queue's device has no images");
        ensure!(
            fits(self.extent(), self.image_type, limits),
            CL_INVALID_IMAGE_SIZE,
            "the image is too large for the device"
        );
        Ok(())
    }
}

impl<'a> ImageRegion<'a> {
    /// `origin` has [`Image::origin_length`] numbers.
    pub fn new(mem: &'a Arc<Mem>, image: &'a Image, origin: &[usize], region: Size) -> Result<Self> {
        let mut at = [0; 4];
        at[..origin.len()].copy_from_slice(origin);
        let index = if image.levels.len() > 1 { std::mem::take(&mut at[image.coordinates()]) } else { 0 };
        let mut level = *image.levels.get(index).ok_or_else(|| {
            error!(CL_INVALID_MIP_LEVEL, "origin names level {index}, but the image has {}", image.levels.len())
        })?;
        if image.image_type == ImageType::D1Array {
            let [row, _, layers] = level.size;
            level = Rect { size: [row, layers, 1], row_pitch: level.slice_pitch, ..level };
            level.slice_pitch *= layers;
        }
        let extent = image.extent_of(&level);
        ensure!(
            (0..3).all(|axis| region[axis] != 0 && at[axis].saturating_add(region[axis]) <= extent[axis]),
            CL_INVALID_VALUE,
            "region {region:?} at origin {origin:?} is empty or leaves the image, whose extent is {extent:?}"
        );
        let start = level.start + at[0] * image.element_size + at[1] * level.row_pitch + at[2] * level.slice_pitch;
        let rect = Rect { start, size: [region[0] * image.element_size, region[1], region[2]], ..level };
        Ok(Self { mem, image, rect })
    }

    /// The same texels in the application's memory at `pointer`.
    fn on_host(&self, pointer: usize, row_pitch: usize, slice_pitch: usize) -> Result<Rect> {
        let (size, image_type) = (self.rect.size, self.image.image_type);
        ensure!(row_pitch == 0 || row_pitch >= size[0], CL_INVALID_VALUE, "row_pitch is less than a row of the region");
        let row_pitch = row_pitch.max(size[0]);
        let rows = row_pitch.saturating_mul(if image_type == ImageType::D1Array { 1 } else { size[1] });
        ensure!(
            slice_pitch == 0 || image_type.has_slices() && slice_pitch >= rows,
            CL_INVALID_VALUE,
            "slice_pitch is {slice_pitch}, but must be zero or, for an array or a 3D image, at least {rows}"
        );
        let slice_pitch = slice_pitch.max(rows);
        let row_pitch = if image_type == ImageType::D1Array { slice_pitch } else { row_pitch };
        Rect::at(pointer, [0; 3], size, row_pitch, slice_pitch)
            .ok_or_else(|| error!(CL_INVALID_VALUE, "the pitches make the host's region leave the address space"))
    }

    /// The same texels without gaps, at `offset` in `buffer`.
    fn in_buffer(&self, buffer: &Arc<Mem>, offset: usize) -> Result<Area> {
        let (size, own) = (self.rect.size, self.mem.parent().is_some_and(|parent| Arc::ptr_eq(parent, buffer)));
        ensure!(
            !own || self.image.image_type != ImageType::D1Buffer,
            CL_INVALID_MEM_OBJECT,
            "the image is a 1D image buffer made from this very buffer"
        );
        buffer.linear(offset, self.rect.volume())?;
        Ok(Area::of(buffer, Rect { start: offset, size, row_pitch: size[0], slice_pitch: size[0] * size[1] }))
    }

    fn area(&self) -> Area {
        Area::of(self.mem, self.rect)
    }

    pub fn read(&self, to: HostPointer, row_pitch: usize, slice_pitch: usize) -> Result<Operation> {
        Operation::read(self.mem, self.rect, to, |start| self.on_host(start, row_pitch, slice_pitch))
    }

    pub fn write(&self, from: HostPointer, row_pitch: usize, slice_pitch: usize) -> Result<Operation> {
        Operation::write(self.mem, self.rect, from, |start| self.on_host(start, row_pitch, slice_pitch))
    }

    /// Both were made with one `region`.
    pub fn copy_to(&self, to: &Self) -> Result<Operation> {
        ensure!(self.image.format == to.image.format, CL_IMAGE_FORMAT_MISMATCH, "the two images differ in format");
        Operation::copy_between(self.area(), to.area())
    }

    pub fn copy_to_buffer(&self, buffer: &Arc<Mem>, offset: usize) -> Result<Operation> {
        Operation::copy_between(self.area(), self.in_buffer(buffer, offset)?)
    }

    pub fn copy_from_buffer(&self, buffer: &Arc<Mem>, offset: usize) -> Result<Operation> {
        Operation::copy_between(self.in_buffer(buffer, offset)?, self.area())
    }

    /// `colour` has the bits of four floats, or four integers where the format holds integers.
    pub fn fill(&self, colour: [u32; 4]) -> Result<Operation> {
        self.mem.flags().check_mutable()?;
        Ok(Operation(Kind::Fill { to: self.area(), pattern: self.image.format.encode(colour) }))
    }

    pub fn map(&self, flags: MapFlags) -> Result<Mapped> {
        let mapped = self.mem.map(self.rect, flags)?;
        Ok(match self.image.image_type {
            ImageType::D1Array => Mapped {
                row_pitch: mapped.row_pitch.min(self.image.row_pitch()),
                slice_pitch: mapped.row_pitch,
                ..mapped
            },
            ImageType::D2Array | ImageType::D3 => mapped,
            _ => Mapped { slice_pitch: 0, ..mapped },
        })
    }
}
