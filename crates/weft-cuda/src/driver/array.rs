//! CUDA's arrays, which hold texels in the layout of the texture units, and the filters that read them.

use std::ptr;

use super::api::{ArrayShape, Copy3d, CopySide, Handle, Outcome, Resource, Sampling, call};
use super::{Context, Current, Side, Stream};

const RESOURCE_ARRAY: u32 = 0;
const MEMORY_ARRAY: u32 = 3;
const FILTER_LINEAR: u32 = 1;
const NORMALIZED_COORDINATES: u32 = 2;

/// `CUarray_format`. Filters read the integers as fractions of their largest value.
#[derive(Clone, Copy, Debug)]
pub enum Channel {
    Unsigned8 = 0x01,
    Unsigned16 = 0x02,
    Signed8 = 0x08,
    Signed16 = 0x09,
    Half = 0x10,
    Float = 0x20,
}

impl Channel {
    fn size(self) -> usize {
        match self {
            Self::Unsigned8 | Self::Signed8 => 1,
            Self::Unsigned16 | Self::Signed16 | Self::Half => 2,
            Self::Float => 4,
        }
    }
}

/// `CUaddress_mode`.
#[derive(Clone, Copy, Debug)]
pub enum Addressing {
    Wrap = 0,
    Clamp = 1,
    Mirror = 2,
    /// Zeros lie outside.
    Border = 3,
}

/// A three-dimensional array.
pub struct Array {
    context: Context,
    handle: Handle,
    /// The bytes of a row, the rows and the slices.
    size: [usize; 3],
    filters: Vec<u64>,
}

impl Array {
    pub fn new(current: &Current, extent: [usize; 3], channel: Channel, texel_size: usize) -> Outcome<Self> {
        let shape =
            ArrayShape { extent, format: channel as u32, channels: (texel_size / channel.size()) as u32, flags: 0 };
        let mut handle = Handle(0);
        // SAFETY: both pointers are to live values of the types that the function takes.
        unsafe { call!(current.api, cuArray3DCreate_v2(&mut handle, &shape))? };
        let size = [extent[0] * texel_size, extent[1], extent[2]];
        Ok(Self { context: **current, handle, size, filters: Vec::new() })
    }

    /// Makes a linear filter, and gives the handle that kernels use. It lasts as long as the array.
    pub fn add_filter(&mut self, current: &Current, addressing: Addressing, is_normalised: bool) -> Outcome<u64> {
        let resource = Resource { kind: RESOURCE_ARRAY, array: self.handle, unused: [0; _] };
        let flags = if is_normalised { NORMALIZED_COORDINATES } else { 0 };
        let sampling = Sampling { addressing: [addressing as u32; 3], filter: FILTER_LINEAR, flags, unused: [0; _] };
        let mut filter = 0;
        // SAFETY: the pointers are to live values of the types that the function takes, and the view may be null.
        unsafe { call!(current.api, cuTexObjectCreate(&mut filter, &resource, &sampling, ptr::null()))? };
        self.filters.push(filter);
        Ok(filter)
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        for &filter in &self.filters {
            // SAFETY: the filter is this value's own.
            self.context.release(|api| unsafe { (api.cuTexObjectDestroy)(filter) });
        }
        // SAFETY: so is the array.
        self.context.release(|api| unsafe { (api.cuArrayDestroy)(self.handle) });
    }
}

impl Stream {
    /// # Safety
    /// The array, and a region of its size at `from`, must stay valid until the stream has passed the copy.
    pub unsafe fn copy_to_array(&self, current: &Current, array: &Array, from: Side) -> Outcome {
        let to = CopySide { memory_type: MEMORY_ARRAY, array: array.handle.0, ..CopySide::default() };
        let copy = Copy3d { from: from.describe(), to, size: array.size };
        // SAFETY: the caller's promise; the driver reads `copy` before it returns.
        unsafe { call!(current.api, cuMemcpy3DAsync_v2(&copy, self.handle)) }
    }
}
