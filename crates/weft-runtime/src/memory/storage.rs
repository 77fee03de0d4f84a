//! The bytes behind a memory object and all its views, and their journeys between the host and the cards.
//!
//! Copies are made current when a command is about to run, not when it is enqueued, because only then is the order
//! of commands on different queues known.

use std::ops::Range;
use std::sync::Arc;

use crate::sync::Mutex;

use super::device::{DeviceAllocation, DeviceMemory, Residence};
use super::host_block::HostBlock;
use super::validity::{Holders, Validity};
use super::{ALIGNMENT, Space};
use crate::{Context, Result, error};

/// Where a command runs: on a card, or with `None` in the host's memory.
pub(super) type Side<'a> = Option<&'a Arc<dyn DeviceMemory>>;

/// What a command does with a range of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Intent {
    Read,
    Update,
    /// Writes every byte, so the old ones need not travel.
    Replace,
}

/// Where a new object gets its bytes.
#[derive(Clone, Copy)]
pub(super) enum Contents {
    Undefined,
    CopyOf(usize),
    /// The application's memory at this address is the storage.
    Borrowed(usize),
}

pub(super) enum Storage {
    /// One copy that every device of the context reaches.
    Single {
        host: HostCopy,
        space: Space,
    },
    Replicated(Mutex<Replicas>),
}

pub(super) enum HostCopy {
    Borrowed(usize),
    Block(HostBlock),
    FromCard(DeviceAllocation),
}

impl HostCopy {
    pub fn allocate(size: usize, alignment: usize, limit: usize) -> Result<Self> {
        HostBlock::new(size, alignment, limit)
            .map(Self::Block)
            .ok_or_else(|| error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the host has no room for {size} more bytes"))
    }

    pub fn address(&self) -> usize {
        match self {
            Self::Borrowed(address) => *address,
            Self::Block(block) => block.address(),
            Self::FromCard(allocation) => allocation.address(),
        }
    }
}

/// Each copy is allocated at its first use and keeps its address from then on.
pub(super) struct Replicas {
    size: usize,
    host: Option<HostCopy>,
    host_limit: usize,
    /// The card to ask for the host's copy, if that is to be pinned.
    pin_with: Option<Arc<dyn DeviceMemory>>,
    /// Bit `n + 1` of [`Holders`] stands for `cards[n]`.
    cards: Vec<DeviceAllocation>,
    valid: Validity,
    /// How many commands may have changed the bytes.
    version: u64,
}

const HOST: Holders = 1;

/// Programs keep counters in small buffers that they never clear, since a GPU's new memory tends to be zero.
const CLEAR_UP_TO: usize = 64 << 10;

impl Storage {
    /// # Safety
    /// An address in `contents` must be valid for `size` bytes; a borrowed one, for as long as the storage lives.
    pub unsafe fn new(context: &Context, size: usize, contents: Contents, pinned: bool) -> Result<Self> {
        let host_limit = host_limit(context);
        let mut cards = context.devices().iter().filter_map(|device| device.memory());
        if let Contents::Borrowed(address) = contents
            && context.shared_memory.find(address).is_some()
        {
            return Ok(Self::Single { host: HostCopy::Borrowed(address), space: Space::Shared });
        }
        let storage = match (cards.next(), contents) {
            (None, Contents::Borrowed(address)) => {
                Self::Single { host: HostCopy::Borrowed(address), space: Space::Host }
            }
            (None, _) => Self::Single { host: HostCopy::allocate(size, ALIGNMENT, host_limit)?, space: Space::Host },
            (Some(card), _) => {
                let host =
                    if let Contents::Borrowed(address) = contents { Some(HostCopy::Borrowed(address)) } else { None };
                let valid = Validity::new(size, if host.is_some() { HOST } else { 0 });
                let pin_with = pinned.then(|| card.clone());
                let replicas = Replicas { size, host, host_limit, pin_with, cards: Vec::new(), valid, version: 0 };
                Self::Replicated(Mutex::new(replicas))
            }
        };
        match (contents, &storage) {
            // SAFETY: the caller's promise.
            (Contents::CopyOf(address), _) => unsafe { storage.initialise(context, address, size, pinned)? },
            (Contents::Undefined, Self::Single { host, .. }) if size <= CLEAR_UP_TO => {
                // SAFETY: the block is new, and has this size.
                unsafe { (host.address() as *mut u8).write_bytes(0, size) }
            }
            _ => {}
        }
        Ok(storage)
    }

    /// # Safety
    /// `from` must be readable for `size` bytes, the whole storage.
    unsafe fn initialise(&self, context: &Context, from: usize, size: usize, pinned: bool) -> Result<()> {
        // Where one card is the only device, the host needs no copy.
        let side = match context.devices() {
            [only] if !pinned => only.memory(),
            _ => None,
        };
        let (_, to) = self.acquire(side, 0..size, Intent::Replace)?;
        // SAFETY: the caller vouches for `from`, and `to` is this storage's copy on that side.
        unsafe {
            match side {
                Some(card) => card.upload(from as *const u8, to as u64, size)?,
                None => super::operation::copy_now(context, from, to, size),
            }
        }
        Ok(())
    }

    /// The address of the copy on `side`, which need not be current.
    pub fn address(&self, side: Side) -> Result<(Space, usize)> {
        match self {
            Self::Single { host, space } => Ok((*space, host.address())),
            Self::Replicated(replicas) => Ok((space_of(side), replicas.lock().copy_on(side)?.1)),
        }
    }

    /// Makes `range` current on `side`, and gives the copy's address. Commands on other sides that wrote to the
    /// range must have finished.
    pub fn acquire(&self, side: Side, range: Range<usize>, intent: Intent) -> Result<(Space, usize)> {
        match self {
            Self::Replicated(replicas) if !range.is_empty() => {
                Ok((space_of(side), replicas.lock().acquire(side, range, intent)?))
            }
            _ => self.address(side),
        }
    }

    /// A number that changes before the bytes do. `None` where they can change without a command.
    pub fn version(&self) -> Option<u64> {
        if let Self::Replicated(replicas) = self { Some(replicas.lock().version) } else { None }
    }

    /// Whether `card` has a copy, and it holds something in `range` that the host's lacks.
    pub fn is_newer_on(&self, card: &Arc<dyn DeviceMemory>, range: Range<usize>) -> bool {
        self.has_run(card, range, |holders, own| holders & (HOST | own) == own) == Some(true)
    }

    /// Whether `card` has a copy, and it lacks nothing in `range`.
    pub fn is_current_on(&self, card: &Arc<dyn DeviceMemory>, range: Range<usize>) -> bool {
        self.has_run(card, range, is_stale) == Some(false)
    }

    /// `test` gets the holders of a run and the card's own bit. `None` if the card has no copy.
    fn has_run(
        &self,
        card: &Arc<dyn DeviceMemory>,
        range: Range<usize>,
        test: fn(Holders, Holders) -> bool,
    ) -> Option<bool> {
        let Self::Replicated(replicas) = self else { return None };
        let replicas = replicas.lock();
        let own = card_bit(replicas.cards.iter().position(|copy| copy.is_on(card))?);
        Some(replicas.valid.runs(range).any(|(_, holders)| test(holders, own)))
    }
}

pub(super) fn host_limit(context: &Context) -> usize {
    let limit = context.devices().iter().find_map(|device| device.info().host_memory_limit);
    limit.map_or(usize::MAX, |limit| limit as usize)
}

fn is_stale(holders: Holders, own: Holders) -> bool {
    holders != 0 && holders & own == 0
}

fn space_of(side: Side) -> Space {
    if side.is_some() { Space::Device } else { Space::Host }
}

fn card_bit(index: usize) -> Holders {
    2 << index
}

impl Replicas {
    fn copy_on(&mut self, side: Side) -> Result<(Holders, usize)> {
        let Some(card) = side else { return Ok((HOST, self.host_copy()?)) };
        let index = self.cards.iter().position(|copy| copy.is_on(card)).unwrap_or(self.cards.len());
        if index == self.cards.len() {
            self.cards.push(DeviceAllocation::new(card, Residence::Device, self.size)?);
        }
        Ok((card_bit(index), self.cards[index].address()))
    }

    fn host_copy(&mut self) -> Result<usize> {
        if let Some(host) = &self.host {
            return Ok(host.address());
        }
        // Pinned memory is scarcer than the rest, and only faster.
        let pinned =
            self.pin_with.as_ref().and_then(|card| DeviceAllocation::new(card, Residence::Pinned, self.size).ok());
        let host = pinned.map_or_else(
            || HostCopy::allocate(self.size, ALIGNMENT, self.host_limit),
            |pages| Ok(HostCopy::FromCard(pages)),
        )?;
        Ok(self.host.insert(host).address())
    }

    fn acquire(&mut self, side: Side, range: Range<usize>, intent: Intent) -> Result<usize> {
        let (own, address) = self.copy_on(side)?;
        if intent != Intent::Replace {
            let stale = self.valid.runs(range.clone()).filter(|(_, holders)| is_stale(*holders, own));
            for (run, holders) in stale.collect::<Vec<_>>() {
                // Between two cards the bytes go by way of the host.
                let host = (self.host_copy()? + run.start) as *mut u8;
                if holders & HOST == 0 {
                    let source = &self.cards[holders.trailing_zeros() as usize - 1];
                    // SAFETY: the run lies within the storage, and every copy has its full size.
                    unsafe { source.memory().download((source.address() + run.start) as u64, host, run.len())? };
                }
                if let Some(card) = side {
                    // SAFETY: as above.
                    unsafe { card.upload(host, (address + run.start) as u64, run.len())? };
                }
                self.valid.update(run, |holders| holders | HOST | own);
            }
        }
        if intent != Intent::Read {
            self.valid.update(range, |_| own);
            self.version += 1;
        }
        Ok(address)
    }
}
