//! Keeps the host from forking while Weft is inside the dynamic loader.
//!
//! The C library does not reset all of the loader's locks in a child, which could then never load a kernel.

use std::cell::RefCell;
use std::sync::{Once, PoisonError, RwLock, RwLockWriteGuard};

/// Only a fork takes it exclusively: a library's constructor may call Weft with the loader's own lock in hand.
static GATE: RwLock<()> = RwLock::new(());

thread_local!(static CLOSED: RefCell<Option<RwLockWriteGuard<'static, ()>>> = const { RefCell::new(None) });

/// Runs `work`, which must be brief and must not fork, while any `fork` waits.
pub fn held_off<T>(work: impl FnOnce() -> T) -> T {
    static REGISTER: Once = Once::new();
    // SAFETY: the handlers are functions of this library, which is never unloaded.
    REGISTER.call_once(|| _ = unsafe { libc::pthread_atfork(Some(close), Some(open), Some(open)) });
    let _inside = GATE.read().unwrap_or_else(PoisonError::into_inner);
    work()
}

extern "C" fn close() {
    let _ = CLOSED.try_with(|closed| closed.replace(Some(GATE.write().unwrap_or_else(PoisonError::into_inner))));
}

extern "C" fn open() {
    let _ = CLOSED.try_with(RefCell::take);
}
