//! The card's memory, and transfers to, from and within it.

mod bounce;
mod copy;
mod fill;
mod heap;
mod staging;
mod texture;
mod transfer;

use std::sync::Arc;

use staging::{Direction, Staging};
use weft_abi::launch::ImageDescriptor;
use weft_runtime::memory::{DeviceMemory, Place, Residence, Texture, Transfer};
use weft_runtime::program::DeviceBlock;
use weft_runtime::{Execution, Result};

use crate::Connection;
use crate::driver::Reach;
use crate::uploads::{INLINE_BYTES, Uploads};

pub struct GpuMemory {
    connection: Arc<Connection>,
    uploads: Arc<Uploads>,
    heap: heap::Heap,
    staging: Staging,
    bounces: Arc<bounce::Bounces>,
    filler: fill::Filler,
    pub copier: copy::Copier,
}

impl GpuMemory {
    pub fn new(connection: Arc<Connection>, uploads: Arc<Uploads>) -> Self {
        let (staging, bounces, filler, copier) = Default::default();
        Self { connection, heap: heap::Heap::new(uploads.clone()), uploads, staging, bounces, filler, copier }
    }
}

impl DeviceMemory for GpuMemory {
    fn allocate(&self, residence: Residence, size: usize) -> Result<u64> {
        self.heap.allocate(self.connection.context()?, residence, size)
    }

    unsafe fn free(&self, _residence: Residence, address: u64, _size: usize) {
        self.heap.free(address);
    }

    fn shared_room(&self) -> usize {
        self.connection.context().and_then(|context| self.heap.managed_room(&context.enter()?)).unwrap_or(0)
    }

    unsafe fn upload(&self, from: *const u8, to: u64, size: usize) -> Result<()> {
        let current = self.connection.context()?.enter()?;
        if size <= INLINE_BYTES && current.reach(from as u64)? == Reach::None {
            // SAFETY: the caller's promise, and the heap waits for uploads before it frees.
            return Ok(unsafe { self.uploads.add(&current, to, from as u64, size) }?);
        }
        self.uploads.wait()?;
        // SAFETY: the caller's promise.
        Ok(unsafe { self.staging.copy(*current, Direction::ToCard, from as u64, to, size) }?)
    }

    unsafe fn download(&self, from: u64, to: *mut u8, size: usize) -> Result<()> {
        self.uploads.wait()?;
        // SAFETY: the caller's promise.
        Ok(unsafe { self.staging.copy(self.connection.context()?, Direction::ToHost, to as u64, from, size) }?)
    }

    fn copies_without_waiting(&self, from: Place, to: Place) -> bool {
        self.route(from, to).is_ok_and(|route| !route.waits())
    }

    unsafe fn issue(&self, transfer: &Transfer, execution: &Execution) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.transfer(transfer, execution) }
    }

    unsafe fn create_texture(&self, descriptor: &ImageDescriptor, address: u64) -> Result<Option<Arc<dyn Texture>>> {
        // SAFETY: the caller's promise.
        unsafe { texture::create(self, descriptor, address) }
    }
}

/// Device memory for the device's own use.
pub struct Scratch {
    memory: Arc<GpuMemory>,
    address: u64,
    size: usize,
}

impl Scratch {
    pub fn new(memory: &Arc<GpuMemory>, size: usize) -> Result<Self> {
        Ok(Self { address: memory.allocate(Residence::Device, size)?, memory: memory.clone(), size })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Copies `values` to `offset`, for all later work to see. The card must not be using those bytes.
    pub fn write<T: Copy>(&self, offset: usize, values: &[T]) -> Result<()> {
        assert!(offset + size_of_val(values) <= self.size);
        // SAFETY: the slice is readable, and fits the block.
        unsafe { self.memory.upload(values.as_ptr().cast(), self.address + offset as u64, size_of_val(values)) }
    }

    /// The card must have finished with the words.
    pub fn read_words(&self, offset: usize, count: usize) -> Result<Vec<u64>> {
        assert!(offset + 8 * count <= self.size);
        let mut words = vec![0; count];
        // SAFETY: both sides hold `count` words.
        unsafe { self.memory.download(self.address + offset as u64, words.as_mut_ptr().cast(), 8 * count)? };
        Ok(words)
    }
}

impl DeviceBlock for Scratch {
    fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.memory.heap.free(self.address);
    }
}
