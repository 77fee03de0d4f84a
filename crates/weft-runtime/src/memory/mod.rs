//! Buffers, images, pipes, samplers and shared virtual memory.
//!
//! A [`Mem`] is a view of a `Storage`, which keeps one copy of the bytes where all devices work in the host's memory,
//! and otherwise a copy for the host and for each card. Each memory command is checked into an [`Operation`]. When
//! that is about to run it makes the copies current and becomes [`Transfer`]s on raw addresses, which is all that a
//! device sees.

mod buffer;
mod device;
mod flags;
mod host_block;
mod host_pointer;
mod host_transfer;
mod image;
mod map;
mod object;
mod open_maps;
mod operation;
mod pipe;
mod rect;
mod sampler;
mod shared;
#[cfg(test)]
mod simulation;
mod storage;
mod transfer;
mod users;
mod validity;

pub use buffer::{PublicBuffers, Window};
pub use device::{DeviceMemory, Residence, Texture};
pub use flags::{MapFlags, MemFlags, Migration};
pub use host_pointer::HostPointer;
pub use image::{Format, Image, ImageDescription, ImageRegion, ImageType, Requirements};
pub use map::Mapped;
pub use object::{Creation, Mem, MemKind};
pub use operation::Operation;
pub use pipe::Pipe;
pub use rect::{Rect, Size};
pub use sampler::{Sampler, SamplerState};
pub use shared::{Allocation, SharedKind, SharedMemory};
pub use transfer::{Pattern, Place, Space, Transfer};
pub use users::{SharedKinds, SharedUse, UsesMemory};

/// The alignment of every allocation and of sub-buffers, in bytes: that of `long16`.
pub const ALIGNMENT: usize = 128;
