//! Memory straight from the system, which costs nothing until it is touched.

use std::io;

use weft_runtime::{Result, ensure};

const PAGE: usize = 4096;
/// Wider than a page, so that a large stack frame cannot step over it.
const GUARD: usize = 16 * PAGE;

/// Zeroed pages, with an inaccessible area below them.
pub struct Mapping {
    start: *mut u8,
    size: usize,
}

// SAFETY: it only owns the pages; those who use the address answer for their accesses.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// `purpose` is for the error.
    pub fn new(size: usize, purpose: &str) -> Result<Self> {
        let size = size.next_multiple_of(PAGE);
        let refusal = |failed: bool| {
            ensure!(!failed, CL_OUT_OF_RESOURCES, "no {size} bytes for {purpose}: {}", io::Error::last_os_error());
            Ok(())
        };
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a new anonymous mapping touches no existing memory.
        let base = unsafe { libc::mmap(std::ptr::null_mut(), GUARD + size, libc::PROT_NONE, flags, -1, 0) };
        refusal(base == libc::MAP_FAILED)?;
        let mapping = Self { start: base.cast::<u8>().wrapping_add(GUARD), size };
        // SAFETY: the range lies within that mapping.
        refusal(unsafe { libc::mprotect(mapping.start.cast(), size, libc::PROT_READ | libc::PROT_WRITE) } != 0)?;
        Ok(mapping)
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    pub fn size(&self) -> usize {
        self.size
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the whole of our own mapping.
        unsafe { libc::munmap(self.start.sub(GUARD).cast(), GUARD + self.size) };
    }
}
