//! Keeps other threads out of the driver's compiler, and from freeing its objects, while the process exits.
//!
//! NVIDIA's libraries free their state in exit handlers. A variant that is still being compiled in the background
//! would then corrupt the heap. So `exit` first waits for such calls, and later ones from other threads do not start.

use std::cell::Cell;
use std::sync::{PoisonError, RwLock};

use super::context::has_forked;

static EXITING: RwLock<bool> = RwLock::new(false);

struct AtThreadEnd;

thread_local! {
    /// `exit` runs its thread's destructors before any handler, whenever that was registered.
    static ON_MAIN_THREAD: AtThreadEnd = const { AtThreadEnd };
    static IS_EXITING_THREAD: Cell<bool> = const { Cell::new(false) };
}

impl Drop for AtThreadEnd {
    fn drop(&mut self) {
        begin_exit();
    }
}

extern "C" fn begin_exit() {
    // In a forked child, the lock may be held by a thread that did not come along.
    if !has_forked() {
        *EXITING.write().unwrap_or_else(PoisonError::into_inner) = true;
        IS_EXITING_THREAD.set(true);
    }
}

/// Call this after the driver has registered handlers of its own, since the last one runs first.
pub fn prepare() {
    // SAFETY: these take no pointer but a function's, and the library is never unloaded.
    unsafe {
        libc::atexit(begin_exit);
        if libc::gettid() == libc::getpid() {
            let _ = ON_MAIN_THREAD.try_with(|_| ());
        }
    }
}

/// Runs `work` unless another thread is ending the process. The host's own exit handlers may still use the card.
/// Calls must not nest.
pub fn unless_exiting<T>(work: impl FnOnce() -> T) -> Option<T> {
    let exiting = EXITING.read().unwrap_or_else(PoisonError::into_inner);
    (!*exiting || IS_EXITING_THREAD.get()).then(work)
}
