//! How threads wait for the card: a short spin, then sleep.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use crate::driver::{Current, Marker, Outcome, Stream};

/// Waking from sleep takes some tens of microseconds, which matters only to waits that are not much longer.
static SPIN: LazyLock<Duration> = LazyLock::new(|| {
    let given = weft_runtime::settings::parsed("WEFT_GPU_SPIN", "a number of microseconds", |_| true);
    Duration::from_micros(given.unwrap_or(1000))
});

/// Polls until `done`, and returns false if the time to spin ran out first.
pub fn spin(done: impl FnMut() -> bool) -> bool {
    spin_at_most(Duration::MAX, done)
}

pub fn spin_at_most(limit: Duration, mut done: impl FnMut() -> bool) -> bool {
    let (start, limit) = (Instant::now(), limit.min(*SPIN));
    while !done() {
        if start.elapsed() >= limit {
            return false;
        }
        std::hint::spin_loop();
    }
    true
}

/// The last answer of `query`, which is asked until it is true, fails, or the time to spin runs out.
fn spin_on(mut query: impl FnMut() -> Outcome<bool>) -> Outcome<bool> {
    let mut answer = Ok(false);
    spin(|| {
        answer = query();
        !matches!(answer, Ok(false))
    });
    answer
}

pub fn until_passed(current: &Current, marker: &Marker) -> Outcome {
    if spin_on(|| marker.is_passed(current))? { Ok(()) } else { marker.sleep_until_passed(current) }
}

pub fn until_idle(current: &Current, stream: &Stream) -> Outcome {
    if spin_on(|| stream.is_idle(current))? {
        return Ok(());
    }
    let marker = Marker::for_sleeping(current)?;
    stream.record(current, &marker)?;
    marker.sleep_until_passed(current)
}
