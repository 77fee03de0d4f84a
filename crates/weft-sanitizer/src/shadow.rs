//! Shadow memory: for each granule of the kernel's memory, a [`Cell`] of earlier accesses.

use std::collections::HashMap;
use std::ptr::NonNull;

use weft_system::pages::Pages;
use weft_system::sync::Mutex;

use crate::history::Cell;

const CHUNK_CELLS: u64 = 1 << 14;
const CHUNK_BYTES: usize = CHUNK_CELLS as usize * size_of::<Cell>();
const CACHED_CHUNKS: usize = 1 << 10;

/// The shadow of all global memory, for one launch, in chunks whose pages cost nothing until they are used.
#[derive(Default)]
pub struct Shadow(Mutex<HashMap<u64, Pages>>);

impl Shadow {
    /// The most that one launch takes. Memory that it first touches after that is not checked for races.
    pub const LIMIT: usize = 8 << 30;

    fn chunk(&self, number: u64) -> Option<NonNull<Cell>> {
        let mut chunks = self.0.lock();
        if !chunks.contains_key(&number) && chunks.len() < Self::LIMIT / CHUNK_BYTES {
            chunks.insert(number, Pages::new(CHUNK_BYTES).ok()?);
        }
        NonNull::new(chunks.get(&number)?.start().cast())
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
