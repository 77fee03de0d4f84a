//! Small copies, done by a kernel.
//!
//! A stream takes some 5 µs to pass to a copy engine and back. A kernel needs no such change, and can be part of a graph.

use std::sync::{Arc, OnceLock};

use crate::driver::{Current, Grid, Kernel, Launch};
use crate::kernel::load_ptx;

const MOST_BYTES: u64 = 16 << 10;
const WORD: u64 = 4;
const THREADS: u32 = 128;

#[derive(Default)]
pub struct Copier(OnceLock<Option<Arc<Kernel>>>);

impl Copier {
    /// Called when a program's kernel is loaded. Loading may wait for the card, which a copy must not.
    /// If it fails, the copy engines do the work.
    pub fn load(&self, current: &Current) {
        self.0.get_or_init(|| load_ptx(current, include_str!("copy.ptx"), "weft_copy", vec![0, 8, 16]).ok());
    }

    /// The launch that does the copy, if one suits it. Kernels must reach both addresses.
    pub fn launch_for(&self, to: u64, from: u64, size: u64) -> Option<Launch> {
        let kernel =
            self.0.get()?.as_ref().filter(|_| size <= MOST_BYTES && (to | from | size).is_multiple_of(WORD))?;
        let groups = ((size / WORD) as u32).div_ceil(THREADS);
        let grid = Grid { groups: [groups, 1, 1], threads: [THREADS, 1, 1], shared_memory: 0 };
        // SAFETY: these are the kernel's parameters.
        Some(unsafe { Launch::new(kernel, grid, &[[to, from, size].map(u64::to_ne_bytes).as_flattened()]) })
    }
}
