//! From the card's timestamps to the host's clock.

use weft_runtime::clock::now;
use weft_runtime::sync::BlockingMutex;

use crate::driver::{Current, Marker, Outcome, Stream};
use crate::wait;

/// The driver gives a difference of times as a `float`, which keeps 100 ns over this many nanoseconds.
const ANCHOR_LIFE: u64 = 1_000_000_000;

#[derive(Default)]
pub struct Clock(BlockingMutex<Option<Anchor>>);

/// A marker whose time on the host is known.
struct Anchor {
    stream: Stream,
    marker: Marker,
    time: u64,
}

impl Clock {
    /// When a timed marker was passed. The result is late by the time that the host takes to notice one.
    pub fn time_of(&self, current: &Current, marker: &Marker) -> Outcome<u64> {
        let mut anchor = self.0.lock();
        let anchor = match &mut *anchor {
            Some(anchor) => anchor,
            none => {
                none.insert(Anchor { stream: Stream::new(current)?, marker: Marker::for_timing(current)?, time: 0 })
            }
        };
        if now() - anchor.time > ANCHOR_LIFE {
            anchor.stream.record(current, &anchor.marker)?;
            wait::until_passed(current, &anchor.marker)?;
            anchor.time = now();
        }
        Ok(anchor.time.saturating_add_signed(marker.nanoseconds_since(current, &anchor.marker)?))
    }
}
