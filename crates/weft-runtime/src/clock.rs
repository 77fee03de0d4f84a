//! The one clock behind the host timer, the device timers and profiling.

/// Nanoseconds of `CLOCK_MONOTONIC`.
pub fn now() -> u64 {
    read(libc::CLOCK_MONOTONIC)
}

/// The same to within a few milliseconds, at a fraction of the cost.
pub fn coarse() -> u64 {
    read(libc::CLOCK_MONOTONIC_COARSE)
}

fn read(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
