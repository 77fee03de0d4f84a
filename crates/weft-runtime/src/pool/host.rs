//! Living in someone else's process: its processors, its signals and its forks.

use std::io;
use std::mem::zeroed;
use std::path::Path;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};
use std::sync::{Once, OnceLock};

use super::topology::{self, Seat};
use super::worker::Pool;
use crate::settings::settings;
use crate::sync::thread;

/// As much as a main thread usually has, since workers run the application's callbacks and native kernels.
const STACK_SIZE: usize = 8 << 20;

struct Processors {
    count: usize,
    mask: Option<libc::cpu_set_t>,
}

/// The processors of the thread that first used Weft.
fn processors() -> &'static Processors {
    static PROCESSORS: OnceLock<Processors> = OnceLock::new();
    PROCESSORS.get_or_init(|| {
        let count = settings().threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        // SAFETY: all zeros is an empty set, and the call writes no more than the size given.
        let mask = unsafe {
            let mut mask = zeroed();
            (libc::sched_getaffinity(0, size_of_val(&mask), &mut mask) == 0).then_some(mask)
        };
        Processors { count, mask }
    })
}

pub fn processor_count() -> usize {
    processors().count
}

/// The processor of each worker, for teams that are bound.
pub fn seats() -> &'static [Seat] {
    static SEATS: OnceLock<Vec<Seat>> = OnceLock::new();
    SEATS.get_or_init(|| {
        let Processors { count, mask: Some(mask) } = processors() else { return Vec::new() };
        // SAFETY: the numbers lie within the set.
        let allowed = (0..libc::CPU_SETSIZE as usize).filter(|&processor| unsafe { libc::CPU_ISSET(processor, mask) });
        let paired = allowed.clone().count() == *count;
        if paired { topology::seats(Path::new("/sys/devices/system/cpu"), allowed) } else { Vec::new() }
    })
}

/// Keeps the calling thread to some of the [`seats`], or to all the [`processors`].
pub fn keep_to(chosen: Option<&[Seat]>) {
    let Some(mut mask) = processors().mask else { return };
    // SAFETY: the mask is initialised, and the seats came from it. If it is no longer allowed, the old one stays.
    unsafe {
        if let Some(chosen) = chosen {
            libc::CPU_ZERO(&mut mask);
            chosen.iter().for_each(|seat| libc::CPU_SET(seat.processor, &mut mask));
        }
        libc::sched_setaffinity(0, size_of_val(&mask), &mask);
    }
}

/// This process's pool. A forked child leaks its parent's, whose locks may be held for ever.
pub fn pool() -> &'static Pool {
    static POOL: AtomicPtr<(u32, Pool)> = AtomicPtr::new(std::ptr::null_mut());
    loop {
        let current = POOL.load(Ordering::Acquire);
        // SAFETY: a pool is never freed.
        if let Some((_, pool)) = unsafe { current.as_ref() }.filter(|(born, _)| *born == generation()) {
            return pool;
        }
        let fresh = Box::leak(Box::new((generation(), Pool::new(processor_count()))));
        let _ = POOL.compare_exchange(current, fresh, Ordering::AcqRel, Ordering::Acquire);
    }
}

/// A number that changes in the child of a `fork`, where the parent's threads no longer exist.
pub fn generation() -> u32 {
    static GENERATION: AtomicU32 = AtomicU32::new(0);
    static REGISTER: Once = Once::new();
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Ordering::Relaxed);
    }
    // SAFETY: the handler is async-signal-safe, and the library is never unloaded.
    REGISTER.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
    GENERATION.load(Ordering::Relaxed)
}

/// Starts a detached thread that takes none of the host's signals, nor the affinity of whichever thread starts it.
pub fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    // The C library ends the process if it cannot allocate a new thread's variables.
    check_room(2 * STACK_SIZE)?;
    let builder = thread::Builder::new().name(name.into()).stack_size(STACK_SIZE);
    let spawned = with_signals_blocked(|| {
        builder.spawn(move || {
            keep_to(None);
            body();
        })
    });
    spawned.map(drop)
}

fn check_room(bytes: usize) -> io::Result<()> {
    // SAFETY: a new anonymous mapping disturbs nothing, and nothing uses it.
    unsafe {
        match libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0) {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(_ = libc::munmap(start, bytes)),
        }
    }
}

/// A new thread inherits the mask, so no signal can reach it before it could block them itself.
fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    // A fault must still reach the host's crash handler, and a profiler's tick the thread that it measures.
    const OPEN: [i32; 7] =
        [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS, libc::SIGPROF];
    // SAFETY: both sets are initialised before they are read.
    unsafe {
        let (mut blocked, mut before) = (zeroed(), zeroed());
        libc::sigfillset(&mut blocked);
        for signal in OPEN {
            libc::sigdelset(&mut blocked, signal);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &blocked, &mut before);
        let result = work();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        result
    }
}
