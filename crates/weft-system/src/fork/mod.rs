//! Keeps the driver usable in the child of a `fork`, which has the parent's memory but only one of its threads.
//!
//! | What a thread may hold | Keep it in | The child finds it |
//! | --- | --- | --- |
//! | A lock or a cell, briefly | [`crate::sync`], or [`held_off`] | Free, as the fork has waited |
//! | A lock or a count, during a long wait | [`PerProcess`] | New |
//! | A socket or a file lock | [`ParentOnly`] | Closed |

mod descriptors;
mod gate;
mod per_process;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub use descriptors::ParentOnly;
pub use gate::{CriticalSection, held_off};
pub use per_process::PerProcess;

static GENERATION: AtomicU32 = AtomicU32::new(0);

/// A number that changes in the child of a `fork`, where the parent's threads no longer exist.
#[inline]
pub fn generation() -> u32 {
    GENERATION.load(Relaxed)
}

/// Runs as the library is loaded. Registering on first use would take a once-only lock, which a fork could strand.
#[used]
#[unsafe(link_section = ".init_array")]
static REGISTER_HANDLERS: extern "C" fn() = {
    extern "C" fn register() {
        // SAFETY: the handlers are functions of this library, which is never unloaded.
        unsafe { libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child)) };
    }
    register
};

extern "C" fn before_fork() {
    gate::close();
}

extern "C" fn in_parent() {
    gate::open();
}

extern "C" fn in_child() {
    GENERATION.fetch_add(1, Relaxed);
    gate::reset();
    descriptors::close_all();
}
