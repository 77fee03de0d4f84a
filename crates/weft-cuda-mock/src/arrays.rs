//! Arrays and texture objects. An array is a block of the card's memory without gaps, and a texture is its address.

use crate::memory::{Kind, allocate, free};
use crate::{Error, export};

/// `CUDA_ARRAY3D_DESCRIPTOR`.
#[repr(C)]
struct Shape {
    extent: [usize; 3],
    format: u32,
    channels: u32,
}

/// The start of a `CUDA_RESOURCE_DESC`.
#[repr(C)]
struct Resource {
    _kind: u32,
    array: usize,
}

export! {
    fn cuArray3DCreate_v2(array: *mut usize, shape: &Shape) {
        let channel_size = match shape.format {
            0x01 | 0x08 => 1,
            0x02 | 0x09 | 0x10 => 2,
            0x20 => 4,
            _ => Err(Error::InvalidValue)?,
        };
        *array = allocate(Kind::Device, shape.extent.iter().product::<usize>() * shape.channels as usize * channel_size)?
    }

    fn cuArrayDestroy(array: usize) { free(array)? }
    fn cuTexObjectCreate(texture: *mut usize, resource: &Resource, _sampling: usize, _view: usize) { *texture = resource.array }
    fn cuTexObjectDestroy(_texture: usize) {}
}
