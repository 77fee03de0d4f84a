//! Allocations for the runtime.
//!
//! Freeing device memory waits for every kernel on the card, and allocating it is slow too. Programs that make a
//! buffer for each step would pay for both, so some freed blocks are kept for reuse.

use std::collections::HashMap;
use std::sync::Arc;

use weft_runtime::memory::Residence;
use weft_runtime::sync::Mutex;
use weft_runtime::{Result, ensure};

use crate::driver::{Allocation, Context, Current, Outcome, Pinned};
use crate::uploads::Uploads;

/// The most bytes of freed memory that are kept.
const KEPT_BYTES: usize = 256 << 20;

pub struct Heap {
    state: Mutex<State>,
    uploads: Arc<Uploads>,
}

#[derive(Default)]
struct State {
    live: HashMap<u64, Block>,
    /// By size.
    kept: HashMap<usize, Vec<Allocation>>,
    kept_bytes: usize,
    managed_bytes: usize,
}

enum Block {
    Device(Allocation),
    Managed(Allocation),
    Pinned(#[expect(dead_code, reason = "only dropped")] Pinned),
}

/// Rounds up by an eighth at most, so that similar sizes share blocks.
fn size_class(size: usize) -> usize {
    if size > KEPT_BYTES { size } else { size.next_multiple_of((size.next_power_of_two() / 16).max(512)) }
}

impl Heap {
    pub fn new(uploads: Arc<Uploads>) -> Self {
        Self { state: Mutex::default(), uploads }
    }

    pub fn allocate(&self, context: Context, residence: Residence, size: usize) -> Result<u64> {
        let current = context.enter()?;
        let (address, block) = match residence {
            Residence::Device => {
                let allocation = self.on_device(&current, size_class(size))?;
                (allocation.address(), Block::Device(allocation))
            }
            Residence::Pinned => {
                let pinned = Pinned::new(&current, size)?;
                (pinned.address(), Block::Pinned(pinned))
            }
            Residence::Shared | Residence::SharedAtomic => {
                let allocation = self.managed(&current, size)?;
                (allocation.address(), Block::Managed(allocation))
            }
        };
        self.state.lock().live.insert(address, block);
        Ok(address)
    }

    fn on_device(&self, current: &Current, size: usize) -> Outcome<Allocation> {
        let mut state = self.state.lock();
        if let Some(allocation) = state.kept.get_mut(&size).and_then(Vec::pop) {
            state.kept_bytes -= size;
            return Ok(allocation);
        }
        drop(state);
        self.with_room(|| Allocation::on_device(current, size))
    }

    /// If `allocate` fails, it gets another try without the blocks that were kept.
    pub fn with_room<T>(&self, allocate: impl Fn() -> Outcome<T>) -> Outcome<T> {
        allocate().or_else(|_| {
            self.release_kept();
            allocate()
        })
    }

    /// The driver would grant more than the card holds, and then stall every kernel on paging.
    pub fn managed_room(&self, current: &Current) -> Outcome<usize> {
        let (free, total) = current.memory_left()?;
        Ok(free.min(total.saturating_sub(self.state.lock().managed_bytes)))
    }

    fn managed(&self, current: &Current, size: usize) -> Result<Allocation> {
        let room = self.managed_room(current)?;
        ensure!(size <= room, CL_MEM_OBJECT_ALLOCATION_FAILURE, "{size} bytes are more than the GPU's free {room}");
        let allocation = Allocation::managed(current, size)?;
        self.state.lock().managed_bytes += size;
        Ok(allocation)
    }

    fn release_kept(&self) {
        let mut state = self.state.lock();
        let kept = std::mem::take(&mut state.kept);
        state.kept_bytes = 0;
        drop(state);
        self.give_back(kept);
    }

    /// Returns memory to the driver. If the wait fails, the card has stopped.
    fn give_back(&self, blocks: impl Sized) {
        let _ = self.uploads.wait();
        drop(blocks);
    }

    pub fn free(&self, address: u64) {
        let mut state = self.state.lock();
        let block = match state.live.remove(&address) {
            Some(Block::Device(allocation)) if allocation.size() <= KEPT_BYTES / 2 => {
                if state.kept_bytes + allocation.size() > KEPT_BYTES {
                    drop(state);
                    self.release_kept();
                    state = self.state.lock();
                }
                state.kept_bytes += allocation.size();
                return state.kept.entry(allocation.size()).or_default().push(allocation);
            }
            block => block,
        };
        if let Some(Block::Managed(allocation)) = &block {
            state.managed_bytes -= allocation.size();
        }
        drop(state);
        self.give_back(block);
    }
}
