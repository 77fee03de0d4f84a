//! Makes running out of heap an error code, where Rust would end the host.
//!
//! The library holds a block that it never touches. An allocation that fails frees the block and tries again, so that
//! work in hand can end. Calls that would take on more are then refused, until the block can be had again.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};

use weft_system::fork;

use crate::{Result, ensure};

/// Enough for a list of all the commands that a queue may hold.
const RESERVE: Layout = Layout::new::<[u8; 64 << 20]>();

static BLOCK: AtomicPtr<u8> = AtomicPtr::new(null_mut());

/// Held while [`BLOCK`] changes, and until a failed allocation has had its second try.
///
/// The other locks that are safe across a fork allocate. This one names its holder's process, so a child can take it.
struct Turn;

/// One more than the generation of the thread that has the [`Turn`], or zero.
static HOLDER: AtomicU32 = AtomicU32::new(0);

impl Turn {
    fn take() -> Self {
        let this_process = fork::generation() + 1;
        while HOLDER.swap(this_process, Acquire) == this_process {
            std::thread::yield_now();
        }
        Self
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        HOLDER.store(0, Release);
    }
}

/// For the calls that create an object, enqueue, record or build.
#[inline]
pub fn check() -> Result<()> {
    let held = !BLOCK.load(Relaxed).is_null() || refill();
    ensure!(held, CL_OUT_OF_HOST_MEMORY, "the process cannot allocate another {} MiB", RESERVE.size() >> 20);
    Ok(())
}

#[cold]
fn refill() -> bool {
    let _turn = Turn::take();
    if BLOCK.load(Relaxed).is_null() {
        // SAFETY: the size is not zero.
        BLOCK.store(unsafe { System.alloc(RESERVE) }, Relaxed);
    }
    !BLOCK.load(Relaxed).is_null()
}

#[inline]
fn with_second_try(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let memory = allocate();
    if memory.is_null() { spend_on(&allocate) } else { memory }
}

#[cold]
fn spend_on(allocate: &dyn Fn() -> *mut u8) -> *mut u8 {
    let _turn = Turn::take();
    let block = BLOCK.swap(null_mut(), Relaxed);
    if !block.is_null() {
        // SAFETY: `refill` allocated it with this layout.
        unsafe { System.dealloc(block, RESERVE) };
    }
    allocate()
}

/// The allocator of the library that is loaded into a host.
pub struct WithReserve;

// SAFETY: all memory is the system allocator's, and a failed call of that changes nothing, so it may be repeated.
unsafe impl GlobalAlloc for WithReserve {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        with_second_try(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        with_second_try(|| unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        with_second_try(|| unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}
