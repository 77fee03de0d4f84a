//! Pinned bounce buffers, through which small copies reach ordinary host memory without blocking anyone.
//!
//! A read goes into one in the stream's order, and the host *delivers* it to the application's memory as the command
//! ends. Later commands are issued before that, so those that touch the same memory must ask here first.

use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr::copy_nonoverlapping;
use std::sync::Arc;

use weft_runtime::memory::Rect;
use weft_runtime::sync::BlockingMutex;

use crate::driver::{Current, Pinned};

/// The largest copy that is bounced.
pub const MOST_BYTES: usize = 256 << 10;
const SMALLEST: usize = 64;
const SLAB: usize = 4 * MOST_BYTES;
const MOST_SLABS: usize = 64;

#[derive(Default)]
pub struct Bounces {
    spare: BlockingMutex<Spare>,
    reads: BlockingMutex<Reads>,
}

#[derive(Default)]
struct Spare {
    slabs: Vec<Pinned>,
    /// The bytes at the start of the last slab that were never lent.
    fresh: usize,
    /// Addresses, by size.
    returned: BTreeMap<usize, Vec<u64>>,
}

/// The reads that are not delivered yet.
#[derive(Default)]
struct Reads {
    by_start: BTreeMap<ReadKey, Read>,
    issued: u64,
}

/// The destination's start, and the read's place in the order of issue.
type ReadKey = (usize, u64);

#[derive(Clone)]
pub struct Read {
    pub to: Range<usize>,
    pub buffer: Arc<Buffer>,
    order: u64,
}

/// Drop it only when the card has done with it.
pub struct Buffer {
    bounces: Arc<Bounces>,
    address: u64,
    size: usize,
}

/// Dropped, it leaves the application's memory as it was.
pub struct Delivery {
    bounces: Arc<Bounces>,
    key: ReadKey,
    _buffer: Arc<Buffer>,
}

impl Bounces {
    /// `None` if too many are in use, or the host can pin no more.
    pub fn lend(self: &Arc<Self>, current: &Current, size: usize) -> Option<Buffer> {
        let (size, mut spare) = (size.next_power_of_two().max(SMALLEST), self.spare.lock());
        let address = spare.returned.get_mut(&size).and_then(Vec::pop).or_else(|| spare.carve(current, size))?;
        Some(Buffer { bounces: self.clone(), address, size })
    }

    /// Notes a read into `buffer`, which has been issued.
    ///
    /// # Safety
    /// The host must be able to write `to`, which is no longer than `buffer`, for as long as the result lives.
    pub unsafe fn expect(self: &Arc<Self>, to: Range<usize>, buffer: Buffer) -> Delivery {
        let (mut reads, buffer) = (self.reads.lock(), Arc::new(buffer));
        reads.issued += 1;
        let key = (to.start, reads.issued);
        reads.by_start.insert(key, Read { to, buffer: buffer.clone(), order: key.1 });
        Delivery { bounces: self.clone(), key, _buffer: buffer }
    }

    /// The reads that decide what `range` will hold, the oldest first.
    pub fn undelivered(&self, range: Range<usize>) -> Vec<Read> {
        let mut reads: Vec<_> = self.reads.lock().overlapping(&range).cloned().collect();
        reads.sort_by_key(|read| read.order);
        let last_whole = reads.iter().rposition(|read| read.to.start <= range.start && range.end <= read.to.end);
        reads.split_off(last_whole.unwrap_or(0))
    }

    /// Delivers the reads into `rect` ahead of their commands' ends. The card must have done them.
    pub fn deliver_early(&self, rect: Rect) {
        let mut reads = self.reads.lock();
        if reads.overlapping(&rect.span()).next().is_none() {
            return;
        }
        let row = |index| (rect.row(index)..rect.row(index) + rect.size[0], u64::MAX);
        let mut to_search: Vec<_> = (0..rect.size[1] * rect.size[2]).map(row).collect();
        let mut due = BTreeMap::new();
        // An older read that overlaps one of these must not overwrite it later.
        while let Some((range, before)) = to_search.pop() {
            let found: Vec<_> = reads.overlapping(&range).filter(|read| read.order < before).cloned().collect();
            for read in found {
                reads.by_start.remove(&(read.to.start, read.order));
                to_search.push((read.to.clone(), read.order));
                due.insert(read.order, read);
            }
        }
        due.values().for_each(Read::deliver);
    }
}

impl Spare {
    fn carve(&mut self, current: &Current, size: usize) -> Option<u64> {
        if self.fresh < size {
            (self.slabs.len() < MOST_SLABS).then_some(())?;
            self.slabs.push(Pinned::new(current, SLAB).ok()?);
            self.fresh = SLAB;
        }
        self.fresh -= size;
        Some(self.slabs.last()?.address() + self.fresh as u64)
    }
}

impl Reads {
    fn overlapping(&self, range: &Range<usize>) -> impl Iterator<Item = &Read> {
        let near = self.by_start.range((range.start.saturating_sub(MOST_BYTES), 0)..(range.end, 0));
        near.map(|(_, read)| read).filter(|read| read.to.end > range.start)
    }
}

impl Read {
    /// Only for one that the caller took from [`Reads`], under the lock that it still holds.
    fn deliver(&self) {
        // SAFETY: the read's `Delivery` lives, since dropping it needs that lock; so the promise to `expect` holds.
        unsafe { copy_nonoverlapping(self.buffer.address as *const u8, self.to.start as *mut u8, self.to.len()) }
    }
}

impl Buffer {
    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.bounces.spare.lock().returned.entry(self.size).or_default().push(self.address);
    }
}

impl Delivery {
    /// The card must have done the read.
    pub fn deliver(self) {
        let mut reads = self.bounces.reads.lock();
        reads.by_start.remove(&self.key).inspect(Read::deliver);
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        self.bounces.reads.lock().by_start.remove(&self.key);
    }
}
