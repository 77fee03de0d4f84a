//! The one clock behind the host timer, the device timers and profiling.

use rustix::time::{ClockId, clock_gettime};

/// Nanoseconds of `CLOCK_MONOTONIC`.
#[inline]
pub fn now() -> u64 {
    read(ClockId::Monotonic)
}

/// The same to within a few milliseconds, at a fraction of the cost.
#[inline]
pub fn coarse() -> u64 {
    read(ClockId::MonotonicCoarse)
}

#[inline]
fn read(clock: ClockId) -> u64 {
    let time = clock_gettime(clock);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
