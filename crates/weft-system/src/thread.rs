//! Starts the driver's threads. They take none of the host's signals, nor the affinity of whichever thread starts them.

use std::io;
use std::mem::zeroed;
use std::thread::{Builder, Scope, ScopedJoinHandle};

use crate::{pages, topology};

/// As much as a main thread usually has, since workers run the application's callbacks and native kernels.
const STACK_SIZE: usize = 8 << 20;

/// A fault must still reach the host's crash handler, and a profiler's tick the thread that it measures.
const UNBLOCKED: [i32; 7] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS, libc::SIGPROF];

/// Starts a detached thread.
pub fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    start(name, |builder| builder.spawn(on_any_processor(body))).map(drop)
}

/// Starts a thread that ends within `scope`.
pub fn spawn_scoped<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    name: &str,
    body: impl FnOnce() -> T + Send + 'scope,
) -> io::Result<ScopedJoinHandle<'scope, T>> {
    start(name, |builder| builder.spawn_scoped(scope, on_any_processor(body)))
}

fn on_any_processor<T>(body: impl FnOnce() -> T) -> impl FnOnce() -> T {
    move || {
        topology::keep_to_allowed();
        body()
    }
}

fn start<T>(name: &str, spawn: impl FnOnce(Builder) -> io::Result<T>) -> io::Result<T> {
    // The C library ends the process if it cannot allocate a new thread's variables.
    pages::check_room(2 * STACK_SIZE)?;
    with_signals_blocked(|| spawn(Builder::new().name(name.into()).stack_size(STACK_SIZE)))
}

/// Runs `work`, whose new threads inherit the mask, so that no signal can reach them before they could block it.
///
/// It also serves for calls of a library that starts threads of its own.
pub fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(libc::sigset_t);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: the set is the thread's earlier mask.
            unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, std::ptr::null_mut()) };
        }
    }
    // SAFETY: both sets are initialised before they are read.
    let _restore = unsafe {
        let (mut blocked, mut before) = (zeroed(), zeroed());
        libc::sigfillset(&mut blocked);
        for signal in UNBLOCKED {
            libc::sigdelset(&mut blocked, signal);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &blocked, &mut before);
        Restore(before)
    };
    work()
}
