//! Memory straight from the system, which costs nothing until it is touched.

use std::io;
use std::ptr::null_mut;

use rustix::mm::{Advice, MapFlags, MprotectFlags, ProtFlags, madvise, mmap_anonymous, mprotect, munmap};

/// Wider than most pages, so that a large stack frame cannot step over it.
const GUARD: usize = 64 << 10;

#[inline]
pub fn page_size() -> usize {
    rustix::param::page_size()
}

/// A transparent huge page is what one page of 8-byte table entries spans: 2 MiB with pages of 4 KiB, and
/// 512 MiB with pages of 64 KiB.
pub fn huge_page_size() -> usize {
    page_size() * (page_size() / 8)
}

/// Pages that start as zeros, and are given back when this is dropped.
pub struct Pages {
    /// The first byte, which is the guard's if there is one.
    base: *mut u8,
    guard: usize,
    size: usize,
}

// SAFETY: it only owns the pages; those who use the address answer for their accesses.
unsafe impl Send for Pages {}
// SAFETY: as for `Send`.
unsafe impl Sync for Pages {}

impl Pages {
    pub fn new(size: usize) -> io::Result<Self> {
        Self::map(0, size, ProtFlags::READ | ProtFlags::WRITE)
    }

    /// With an inaccessible area below, so that they can be a stack.
    pub fn guarded(size: usize) -> io::Result<Self> {
        let pages = Self::map(GUARD.next_multiple_of(page_size()), size, ProtFlags::empty())?;
        // SAFETY: the range lies within that mapping.
        unsafe { mprotect(pages.start().cast(), pages.size, MprotectFlags::READ | MprotectFlags::WRITE)? };
        Ok(pages)
    }

    /// Made of huge pages where the system has some. They start on one, or if `size` is less than one, on a multiple
    /// of the next power of two.
    pub fn huge(size: usize) -> io::Result<Self> {
        let alignment = size.min(huge_page_size()).next_power_of_two();
        let mut before = Self::new(size.saturating_add(alignment))?;
        let mut pages = before.split_off(before.base.align_offset(alignment));
        let after = pages.split_off(size.next_multiple_of(page_size()));
        drop((before, after));
        // SAFETY: the pages are this mapping's, and the advice changes no byte of them.
        let _ = unsafe { madvise(pages.base.cast(), pages.size, Advice::LinuxHugepage) };
        Ok(pages)
    }

    pub fn start(&self) -> *mut u8 {
        self.base.wrapping_add(self.guard)
    }

    /// What was asked for, in whole pages.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Lets the system take back any page that has not been written since. Such a page reads as zeros.
    pub fn lend_to_system(&mut self) -> io::Result<()> {
        // SAFETY: the pages are this mapping's, and stay mapped.
        Ok(unsafe { madvise(self.start().cast(), self.size, Advice::LinuxFree) }?)
    }

    fn map(guard: usize, size: usize, protection: ProtFlags) -> io::Result<Self> {
        let total = size.checked_next_multiple_of(page_size()).and_then(|size| size.checked_add(guard));
        let total = total.ok_or(io::ErrorKind::OutOfMemory)?;
        // SAFETY: a new anonymous mapping touches no existing memory.
        let base = unsafe { mmap_anonymous(null_mut(), total, protection, MapFlags::PRIVATE)? };
        Ok(Self { base: base.cast(), guard, size: total - guard })
    }

    /// Keeps the first `size` bytes, which are whole pages, and returns the rest.
    fn split_off(&mut self, size: usize) -> Self {
        let rest = std::mem::replace(&mut self.size, size) - size;
        Self { base: self.start().wrapping_add(size), guard: 0, size: rest }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        if self.guard + self.size > 0 {
            // SAFETY: the pages are this value's alone.
            let _ = unsafe { munmap(self.base.cast(), self.guard + self.size) };
        }
    }
}

/// Fails unless the process has `bytes` of address space left.
pub fn check_room(bytes: usize) -> io::Result<()> {
    Pages::map(0, bytes, ProtFlags::empty()).map(drop)
}

/// Whether reading the byte at `address` would fault. A sandbox may forbid asking, and the answer is then no.
pub fn is_unreadable(address: usize) -> bool {
    let mut byte = 0u8;
    let to = libc::iovec { iov_base: (&raw mut byte).cast(), iov_len: 1 };
    let from = libc::iovec { iov_base: address as *mut _, iov_len: 1 };
    // SAFETY: the system writes one byte to `byte`, and reports an address that it cannot read.
    let read = unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) };
    address < page_size() || read < 0 && io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn huge_pages_are_aligned_and_writable_to_the_end() {
        let pages = Pages::huge(huge_page_size() + 1).unwrap();
        assert_eq!((pages.start().addr() % huge_page_size(), pages.size()), (0, huge_page_size() + page_size()));
        // SAFETY: the pages have this size.
        unsafe { pages.start().write_bytes(1, pages.size()) };
    }

    #[test]
    fn less_than_a_huge_page_is_aligned_to_its_size() {
        let pages = Pages::huge(3 * page_size()).unwrap();
        assert_eq!((pages.start().addr() % (4 * page_size()), pages.size()), (0, 3 * page_size()));
    }

    #[test]
    fn an_impossible_size_is_refused() {
        for make in [Pages::new, Pages::guarded, Pages::huge] {
            assert!(make(1 << 60).is_err() && make(usize::MAX).is_err());
        }
    }
}
