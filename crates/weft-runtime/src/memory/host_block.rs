//! Host memory for buffers and shared allocations.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use weft_sanitizer::allocations;
use weft_system::pages::{Pages, huge_page_size};
use weft_system::sync::Mutex;

use super::ALIGNMENT;
use crate::settings::settings;

/// Smaller blocks come from the heap, where a huge page would be mostly waste.
const MAP_FROM: usize = 2 << 20;

/// In huge pages, equal offsets of two blocks would compete for one set of every cache, and a kernel's loads would
/// wait for its unrelated stores. Successive blocks therefore start this much further in.
const STAGGER: usize = (4 << 10) + 9 * ALIGNMENT;
const STAGGER_STEPS: usize = 16;

/// Programs free and allocate their temporaries in every step, and the system takes longer to clear new pages than
/// most kernels take to fill them. So a few freed mappings are kept, which the system may take back when it is short.
const SPARE_COUNT: usize = 16;
const SPARE_BYTES: usize = 1 << 30;

static SPARE: Mutex<Vec<Pages>> = Mutex::new(Vec::new());
/// The bytes of all live blocks.
static IN_USE: AtomicUsize = AtomicUsize::new(0);
static NEXT_STAGGER: AtomicUsize = AtomicUsize::new(0);

/// Uninitialised memory.
pub(super) struct HostBlock {
    address: usize,
    /// This block's share of [`IN_USE`].
    counted: usize,
    source: Source,
}

enum Source {
    Heap(Layout),
    Mapping(Option<Pages>),
    /// The sanitizer knows of this block, and decides when it is really freed.
    Watched(Option<Box<HostBlock>>),
}

impl HostBlock {
    /// `alignment` is a power of two; the block has at least [`ALIGNMENT`].
    ///
    /// The system promises more memory than it has, and kills the process that then uses it. So a block is refused
    /// if all of them together would pass `limit`.
    pub fn new(size: usize, alignment: usize, limit: usize) -> Option<Self> {
        let mut block = Self::allocate(size, alignment)?;
        IN_USE.fetch_update(Relaxed, Relaxed, |used| Some(used + size).filter(|&total| total <= limit)).ok()?;
        if settings().sanitize {
            allocations::register(block.address, size);
            block = Self { address: block.address, counted: 0, source: Source::Watched(Some(Box::new(block))) };
        }
        block.counted = size;
        Some(block)
    }

    fn allocate(size: usize, alignment: usize) -> Option<Self> {
        let alignment = alignment.max(ALIGNMENT);
        if size < MAP_FROM || alignment > huge_page_size() {
            let layout = Layout::from_size_align(size.max(1), alignment).ok()?.pad_to_align();
            // SAFETY: the size is not zero.
            let start = NonNull::new(unsafe { alloc::alloc(layout) })?;
            return Some(Self { address: start.as_ptr() as usize, counted: 0, source: Source::Heap(layout) });
        }
        let offset = |step: usize| (step * STAGGER).next_multiple_of(alignment);
        let length = size.checked_add(offset(STAGGER_STEPS)).filter(|&length| length <= isize::MAX as usize)?;
        let mapping = take_spare(length).or_else(|| Pages::huge(length).ok()).or_else(|| {
            release_spares();
            Pages::huge(length).ok()
        })?;
        let address = mapping.start().expose_provenance() + offset(NEXT_STAGGER.fetch_add(1, Relaxed) % STAGGER_STEPS);
        Some(Self { address, counted: 0, source: Source::Mapping(Some(mapping)) })
    }

    pub fn address(&self) -> usize {
        self.address
    }
}

impl Drop for HostBlock {
    fn drop(&mut self) {
        IN_USE.fetch_sub(self.counted, Relaxed);
        match &mut self.source {
            // SAFETY: `new` allocated this address with this layout.
            Source::Heap(layout) => unsafe { alloc::dealloc(self.address as *mut u8, *layout) },
            Source::Mapping(mapping) => mapping.take().into_iter().for_each(keep_spare),
            Source::Watched(block) => {
                block.take().into_iter().for_each(|block| allocations::retire(self.address, block))
            }
        }
    }
}

fn take_spare(length: usize) -> Option<Pages> {
    let mut spare = SPARE.lock();
    let index = spare.iter().rposition(|pages| (length..=length + length / 4).contains(&pages.size()))?;
    Some(spare.remove(index))
}

pub(super) fn release_spares() {
    let _unmapped_after_the_lock = std::mem::take(&mut *SPARE.lock());
}

fn keep_spare(mut pages: Pages) {
    if pages.size() > SPARE_BYTES || pages.lend_to_system().is_err() {
        return;
    }
    let mut unmapped_after_the_lock = Vec::new();
    let mut spare = SPARE.lock();
    spare.push(pages);
    while spare.len() > SPARE_COUNT || spare.iter().map(Pages::size).sum::<usize>() > SPARE_BYTES {
        unmapped_after_the_lock.push(spare.remove(0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_aligned_and_writable_to_the_end() {
        for (size, alignment) in [(1, 1), (1000, 4096), (MAP_FROM, 1), (MAP_FROM + 1, 1 << 16), (MAP_FROM, 1)] {
            let block = HostBlock::new(size, alignment, usize::MAX).unwrap();
            assert_eq!(block.address() % alignment.max(ALIGNMENT), 0);
            // SAFETY: the block has `size` bytes.
            unsafe { std::ptr::write_bytes(block.address() as *mut u8, 1, size) };
        }
    }

    #[test]
    fn an_impossible_size_is_refused() {
        assert!(HostBlock::new(1 << 60, 1, usize::MAX).is_none());
        assert!(HostBlock::new(usize::MAX, 1, usize::MAX).is_none());
    }
}
