//! What a device with memory of its own provides. A device that works in the host's memory needs none of it.

use std::sync::Arc;

use weft_abi::launch::ImageDescriptor;

use super::{Place, Transfer};
use crate::{Execution, Result};

/// The memory of one card. Calls come from any thread. All but [`Self::issue`] are finished when they return, as
/// far as any later call or command can tell, and must not wait for unrelated commands.
pub trait DeviceMemory: Send + Sync {
    /// Uninitialised bytes, aligned to [`super::ALIGNMENT`]. `size` is not zero.
    fn allocate(&self, residence: Residence, size: usize) -> Result<u64>;

    /// # Safety
    /// The arguments are those of one [`Self::allocate`], whose memory nothing uses any more.
    unsafe fn free(&self, residence: Residence, address: u64, size: usize);

    /// The most bytes of [`Residence::Shared`] memory that it could allocate now.
    fn shared_room(&self) -> usize {
        usize::MAX
    }

    /// Copies from the host.
    ///
    /// # Safety
    /// `from` is readable for `size` bytes, and `to` has as many in one [`Residence::Device`] allocation.
    unsafe fn upload(&self, from: *const u8, to: u64, size: usize) -> Result<()>;

    /// Copies to the host.
    ///
    /// # Safety
    /// `from` has `size` bytes in one [`Residence::Device`] allocation, and `to` is writable for as many.
    unsafe fn download(&self, from: u64, to: *mut u8, size: usize) -> Result<()>;

    /// Whether [`Self::issue`] returns at once for a copy between these places, of which only those in
    /// [`super::Space::Host`] have their addresses yet. If not, it waits for the stream and for the copy.
    fn copies_without_waiting(&self, from: Place, to: Place) -> bool;

    /// Adds `transfer` to the stream of the command's queue.
    ///
    /// # Safety
    /// Its addresses stay valid until the command has ended.
    unsafe fn issue(&self, transfer: &Transfer, execution: &Execution) -> Result<()>;

    /// A texture for a 3D image, whose `descriptor` lies at `address`. `None` if the card has none for that format.
    ///
    /// # Safety
    /// The descriptor and the image's texels are in [`Residence::Device`] allocations that outlive the result's use.
    unsafe fn create_texture(&self, _descriptor: &ImageDescriptor, _address: u64) -> Result<Option<Arc<dyn Texture>>> {
        Ok(None)
    }
}

/// A further copy of an image, in the layout of a card's texture units.
pub trait Texture: Send + Sync {
    /// Brings it up to date for the command's later work. The image's contents are the same as long as their `version`
    /// is; `None` says that nobody can tell.
    fn refresh(&self, version: Option<u64>, execution: &Execution) -> Result<()>;
}

/// The kinds of memory that a card allocates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Residence {
    /// On the card, out of the host's reach.
    Device,
    /// Host memory that the card copies to and from at full speed.
    Pinned,
    /// At one address on the host and on every device.
    Shared,
    /// The same, and the host and the devices may use atomics on it at once.
    SharedAtomic,
}

/// An allocation that frees itself.
pub(super) struct DeviceAllocation {
    memory: Arc<dyn DeviceMemory>,
    residence: Residence,
    address: u64,
    size: usize,
}

impl DeviceAllocation {
    pub fn new(memory: &Arc<dyn DeviceMemory>, residence: Residence, size: usize) -> Result<Self> {
        Ok(Self { address: memory.allocate(residence, size)?, memory: memory.clone(), residence, size })
    }

    pub fn address(&self) -> usize {
        self.address as usize
    }

    pub fn memory(&self) -> &dyn DeviceMemory {
        &*self.memory
    }

    pub fn is_on(&self, memory: &Arc<dyn DeviceMemory>) -> bool {
        Arc::ptr_eq(&self.memory, memory)
    }
}

impl Drop for DeviceAllocation {
    fn drop(&mut self) {
        // SAFETY: commands keep the objects that they use, and so their allocations, until they have finished.
        unsafe { self.memory.free(self.residence, self.address, self.size) };
    }
}
