//! Threads of Weft's own inside the host.

use std::io;
use std::mem::MaybeUninit;

/// Starts a detached thread that takes none of the host's asynchronous signals.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let (mut blocked, mut host) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is written before it is read. A new thread inherits the mask, so it is never without it.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP] {
            libc::sigdelset(blocked.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, blocked.as_ptr(), host.as_mut_ptr());
    }
    let started = std::thread::Builder::new().name(name.to_owned()).spawn(work);
    // SAFETY: `host` was written above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, host.as_ptr(), std::ptr::null_mut()) };
    started.map(drop)
}
