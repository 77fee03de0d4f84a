//! Shadow memory: for each granule of the kernel's memory, its last write and one of its reads.

use std::collections::HashMap;
use std::ptr::{self, NonNull};
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use crate::lock;

/// Each half is a [`crate::race::Record`], or zero.
#[derive(Default)]
pub struct Cell {
    pub write: AtomicU64,
    pub read: AtomicU64,
}

const CHUNK_CELLS: u64 = 1 << 14;
const CACHED_CHUNKS: usize = 1 << 10;

/// Zeroed cells, whose pages cost nothing until they are used.
struct Chunk(NonNull<Cell>);

// SAFETY: a chunk owns its cells, which are atomic.
unsafe impl Send for Chunk {}

impl Chunk {
    const BYTES: usize = CHUNK_CELLS as usize * size_of::<Cell>();

    fn new() -> Option<Self> {
        let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping disturbs nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), Self::BYTES, protection, flags, -1, 0) };
        NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED).map(Self)
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: the mapping is this chunk's, and no view outlives the shadow that holds it.
        unsafe { libc::munmap(self.0.as_ptr().cast(), Self::BYTES) };
    }
}

/// The shadow of all global memory, for one launch.
#[derive(Default)]
pub struct Shadow(Mutex<HashMap<u64, Chunk>>);

impl Shadow {
    /// The most that one launch takes. Memory that it first touches after that is not checked for races.
    pub const LIMIT: usize = 8 << 30;

    fn chunk(&self, number: u64) -> Option<NonNull<Cell>> {
        let mut chunks = lock(&self.0);
        if !chunks.contains_key(&number) && chunks.len() < Self::LIMIT / Chunk::BYTES {
            chunks.insert(number, Chunk::new()?);
        }
        chunks.get(&number).map(|chunk| chunk.0)
    }
}

/// One worker's way into a [`Shadow`], which seldom takes the lock.
pub struct ShadowView<'a> {
    shadow: &'a Shadow,
    cache: Box<[(u64, Option<NonNull<Cell>>)]>,
}

impl<'a> ShadowView<'a> {
    pub fn new(shadow: &'a Shadow) -> Self {
        Self { shadow, cache: vec![(u64::MAX, None); CACHED_CHUNKS].into() }
    }

    /// The cell of an address that is counted in granules. `None` if there is no room for it.
    #[inline]
    pub fn cell(&mut self, granule: u64) -> Option<&'a Cell> {
        let number = granule / CHUNK_CELLS;
        let entry = &mut self.cache[number as usize % CACHED_CHUNKS];
        if entry.0 != number {
            *entry = (number, self.shadow.chunk(number));
        }
        // SAFETY: the index is within the chunk, which lives as long as the shadow; zero bytes are a valid cell.
        entry.1.map(|chunk| unsafe { chunk.add((granule % CHUNK_CELLS) as usize).as_ref() })
    }
}
