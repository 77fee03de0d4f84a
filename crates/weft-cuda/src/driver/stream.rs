//! Streams, and the markers (CUDA's events) that tell how far they have come.

use super::api::{Handle, Outcome, call};
use super::{Context, Current};

const STREAM_NON_BLOCKING: u32 = 1;
const EVENT_BLOCKING_SYNC: u32 = 1;
const EVENT_DISABLE_TIMING: u32 = 2;

/// Work that the card does in order. It never waits for the host's default stream.
pub struct Stream {
    context: Context,
    pub(super) handle: Handle,
}

impl Stream {
    pub fn new(current: &Current) -> Outcome<Self> {
        let mut handle = Handle(0);
        // SAFETY: `handle` is live.
        unsafe { call!(current.api, cuStreamCreate(&mut handle, STREAM_NON_BLOCKING))? };
        Ok(Self { context: **current, handle })
    }

    pub fn is_idle(&self, current: &Current) -> Outcome<bool> {
        // SAFETY: the stream is this value's own.
        current.api.check_ready("cuStreamQuery", unsafe { (current.api.cuStreamQuery)(self.handle) })
    }

    /// Keeps later work from starting before the point where `marker` is recorded now.
    pub fn wait_for(&self, current: &Current, marker: &Marker) -> Outcome {
        // SAFETY: both handles are owned by live values.
        unsafe { call!(current.api, cuStreamWaitEvent(self.handle, marker.handle, 0)) }
    }

    pub fn record(&self, current: &Current, marker: &Marker) -> Outcome {
        // SAFETY: both handles are owned by live values.
        unsafe { call!(current.api, cuEventRecord(marker.handle, self.handle)) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is this value's own; the driver lets its work finish.
        self.context.release(|api| unsafe { (api.cuStreamDestroy_v2)(self.handle) });
    }
}

/// A point in a stream.
pub struct Marker {
    context: Context,
    handle: Handle,
}

impl Marker {
    /// A marker to poll, or for another stream to wait for. It costs the card no time.
    pub fn for_ordering(current: &Current) -> Outcome<Self> {
        Self::new(current, EVENT_DISABLE_TIMING)
    }

    /// A marker that a thread can sleep on.
    pub fn for_sleeping(current: &Current) -> Outcome<Self> {
        Self::new(current, EVENT_BLOCKING_SYNC | EVENT_DISABLE_TIMING)
    }

    /// A marker that notes the card's clock.
    pub fn for_timing(current: &Current) -> Outcome<Self> {
        Self::new(current, 0)
    }

    fn new(current: &Current, flags: u32) -> Outcome<Self> {
        let mut handle = Handle(0);
        // SAFETY: `handle` is live.
        unsafe { call!(current.api, cuEventCreate(&mut handle, flags))? };
        Ok(Self { context: **current, handle })
    }

    pub fn is_passed(&self, current: &Current) -> Outcome<bool> {
        // SAFETY: the event is this value's own.
        current.api.check_ready("cuEventQuery", unsafe { (current.api.cuEventQuery)(self.handle) })
    }

    pub fn sleep_until_passed(&self, current: &Current) -> Outcome {
        // SAFETY: the event is this value's own.
        unsafe { call!(current.api, cuEventSynchronize(self.handle)) }
    }

    /// Both markers must be timed and passed.
    pub fn nanoseconds_since(&self, current: &Current, earlier: &Self) -> Outcome<i64> {
        let mut milliseconds = 0.0;
        // SAFETY: both events are owned by live values.
        unsafe { call!(current.api, cuEventElapsedTime(&mut milliseconds, earlier.handle, self.handle))? };
        Ok((f64::from(milliseconds) * 1e6) as i64)
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        // SAFETY: the event is this value's own.
        self.context.release(|api| unsafe { (api.cuEventDestroy_v2)(self.handle) });
    }
}
