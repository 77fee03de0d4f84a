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
pub fn spin<E>(mut done: impl FnMut() -> Result<bool, E>) -> Result<bool, E> {
    let start = Instant::now();
    while !done()? {
        if start.elapsed() >= *SPIN {
            return Ok(false);
        }
        std::hint::spin_loop();
    }
    Ok(true)
}

pub fn until_passed(current: &Current, marker: &Marker) -> Outcome {
    if spin(|| marker.is_passed(current))? { Ok(()) } else { marker.sleep_until_passed(current) }
}

pub fn until_idle(current: &Current, stream: &Stream) -> Outcome {
    if spin(|| stream.is_idle(current))? {
        return Ok(());
    }
    let marker = Marker::for_waiting(current)?;
    stream.record(current, &marker)?;
    marker.sleep_until_passed(current)
}
