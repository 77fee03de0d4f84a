//! Allocations, copies and fills. All memory is the host's, but a stream faults on any that the card could not reach.

use std::alloc::{Layout, alloc, dealloc};
use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::cards::{Card, current, current_outside_capture};
use crate::streams::Stream;
use crate::{Error, Outcome, export};

/// A copy of no more than this from pageable memory does not wait for the stream.
const INLINE_BYTES: usize = 64 << 10;
const ALIGNMENT: usize = 256;
const MEMORY_HOST: u32 = 1;
const MEMORY_DEVICE: u32 = 2;
const MEMORY_ARRAY: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Device,
    Managed,
    Pinned,
}

#[derive(Clone, Copy)]
struct Block {
    kind: Kind,
    layout: Layout,
    card: &'static Card,
}

static BLOCKS: Mutex<BTreeMap<usize, Block>> = Mutex::new(BTreeMap::new());

/// The block that holds all the bytes.
fn find(address: usize, size: usize) -> Option<Block> {
    let (&start, &block) = BLOCKS.lock().unwrap().range(..=address).next_back()?;
    (address + size <= start + block.layout.size()).then_some(block)
}

/// The bytes as a pointer, or a fault of the card if it does not reach them.
pub fn touch(card: &Card, address: usize, size: usize) -> Option<*mut u8> {
    let block = find(address, size).filter(|block| block.kind != Kind::Device || std::ptr::eq(block.card, card));
    if block.is_none() {
        card.fault();
    }
    block.map(|_| address as *mut u8)
}

/// Managed memory takes none of the card's until a kernel touches it.
fn free_bytes(card: &Card) -> usize {
    let blocks = BLOCKS.lock().unwrap();
    let own = blocks.values().filter(|block| block.kind == Kind::Device && std::ptr::eq(block.card, card));
    card.memory - own.map(|block| block.layout.size()).sum::<usize>()
}

pub fn allocate(kind: Kind, size: usize) -> Outcome<usize> {
    let card = current_outside_capture()?;
    let layout = Layout::from_size_align(size, ALIGNMENT).ok().filter(|_| size > 0).ok_or(Error::InvalidValue)?;
    match kind {
        Kind::Device if size > free_bytes(card) => return Err(Error::OutOfMemory),
        Kind::Managed if !card.has_managed_memory => return Err(Error::NotSupported),
        _ => {}
    }
    // SAFETY: the size is not zero.
    let address = unsafe { alloc(layout) } as usize;
    BLOCKS.lock().unwrap().insert(address, Block { kind, layout, card });
    Ok(address)
}

/// Unlike CUDA it does not wait for the card, so that memory which is freed too early shows as a fault.
pub fn free(address: usize) -> Outcome {
    current_outside_capture()?;
    let block = BLOCKS.lock().unwrap().remove(&address).ok_or(Error::InvalidValue)?;
    // SAFETY: the block was allocated with this layout.
    unsafe { dealloc(address as *mut u8, block.layout) };
    Ok(())
}

/// # Safety
/// A side that is no block's must be valid memory of the host.
unsafe fn copy(stream: &Stream, to: usize, from: usize, size: usize) -> Outcome {
    let card = stream.card;
    // SAFETY: the caller's promise, and `touch` checks the other side.
    unsafe {
        match (find(to, 1), find(from, 1)) {
            (Some(_), Some(_)) => stream.add(move || {
                touch(card, to, size).zip(touch(card, from, size)).inspect(|(to, from)| to.copy_from(*from, size));
            }),
            (Some(_), None) => {
                if size > INLINE_BYTES {
                    stream.synchronize()?;
                }
                let bytes = std::slice::from_raw_parts(from as *const u8, size).to_vec();
                stream.add(move || _ = touch(card, to, size).inspect(|to| to.copy_from(bytes.as_ptr(), size)))
            }
            (None, _) => {
                stream.synchronize()?;
                touch(card, from, size).map(|from| from.copy_to(to as *mut u8, size)).ok_or(Error::InvalidValue)
            }
        }
    }
}

/// One side of a `CUDA_MEMCPY3D`.
#[repr(C)]
struct Side {
    _origin_and_level: [usize; 4],
    memory_type: u32,
    host: usize,
    device: usize,
    array: usize,
    _reserved: usize,
    pitch: usize,
    height: usize,
}

#[repr(C)]
struct Copy3d {
    from: Side,
    to: Side,
    size: [usize; 3],
}

impl Side {
    /// An array is only ever copied whole.
    fn row(&self, [width, rows, _]: [usize; 3], row: usize, slice: usize) -> usize {
        let (start, pitch, height) = match self.memory_type {
            MEMORY_HOST => (self.host, self.pitch, self.height),
            MEMORY_ARRAY => (self.array, width, rows),
            _ => (self.device, self.pitch, self.height),
        };
        start + (slice * height + row) * pitch
    }
}

export! {
    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize) { (*free, *total) = (free_bytes(current()?), current()?.memory) }
    fn cuMemAlloc_v2(address: *mut usize, size: usize) { *address = allocate(Kind::Device, size)? }
    fn cuMemAllocManaged(address: *mut usize, size: usize, _flags: u32) { *address = allocate(Kind::Managed, size)? }
    fn cuMemHostAlloc(address: *mut usize, size: usize, _flags: u32) { *address = allocate(Kind::Pinned, size)? }
    fn cuMemFree_v2(address: usize) { free(address)? }
    fn cuMemFreeHost(address: usize) { free(address)? }

    fn cuPointerGetAttributes(count: u32, names: *const u32, values: *const *mut u8, address: usize) {
        const MEMORY_TYPE: u32 = 2;
        const DEVICE_POINTER: u32 = 3;
        let kind = find(address, 1).map(|block| block.kind);
        let memory_type = kind.map_or(0, |kind| if kind == Kind::Pinned { MEMORY_HOST } else { MEMORY_DEVICE });
        for index in 0..count as usize {
            match (*names.add(index), *values.add(index)) {
                (MEMORY_TYPE, value) => *value.cast() = memory_type,
                (DEVICE_POINTER, value) => *value.cast() = kind.map_or(0, |_| address),
                _ => Err(Error::InvalidValue)?,
            }
        }
    }

    fn cuMemcpyAsync(to: usize, from: usize, size: usize, stream: &Stream) { copy(stream, to, from, size)? }

    fn cuMemcpy3DAsync_v2(regions: &Copy3d, stream: &Stream) {
        let [width, rows, slices] = regions.size;
        for (row, slice) in (0..rows * slices).map(|index| (index % rows, index / rows)) {
            let [to, from] = [&regions.to, &regions.from].map(|side| side.row(regions.size, row, slice));
            copy(stream, to, from, width)?;
        }
    }

    fn cuMemsetD8Async(to: usize, value: u8, size: usize, stream: &Stream) {
        let card = stream.card;
        stream.add(move || _ = touch(card, to, size).inspect(|to| to.write_bytes(value, size)))?
    }

    fn cuMemPrefetchAsync(address: usize, size: usize, _device: i32, _stream: &Stream) {
        find(address, size).filter(|block| block.kind == Kind::Managed).ok_or(Error::InvalidValue)?
    }
}
