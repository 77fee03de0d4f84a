//! The thread that finishes a stream's fences while no host thread does.
//!
//! It looks in at short intervals, so that an enqueue need not wake it, and ends when the stream has been idle for a
//! while. The markers that a thread can sleep on cost the card 2 µs each, so commands do not get those. The watcher adds
//! one when only the stream's end is left to wait for, and until then it polls, less often the longer nothing happens.

use std::mem::{replace, take};
use std::sync::{Arc, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use weft_runtime::device::FenceNumber;
use weft_runtime::event::Duty;

use super::{Fences, State};
use crate::driver::{Failure, Marker, Outcome};
use crate::wait;

const TICK: Duration = Duration::from_micros(250);
const IDLE_LIFE: Duration = Duration::from_millis(50);
/// For this long the watcher keeps away from a stream that is being filled, unless it is asked. Nobody can see those
/// commands end, and ending them on another core would slow the thread that enqueues.
const PATIENCE: Duration = Duration::from_millis(16);
/// The longest that it spins for a requested fence.
const SPIN: Duration = Duration::from_micros(100);
/// Between polls it sleeps for this share of the time that it has waited, within these bounds.
const POLL_DIVISOR: u32 = 32;
const POLL_INTERVALS: [Duration; 2] = [Duration::from_micros(20), Duration::from_millis(1)];

/// A count, and when it was last seen to change.
struct Trend {
    count: u64,
    changed: Instant,
}

impl Trend {
    fn new() -> Self {
        Self { count: 0, changed: Instant::now() }
    }

    /// How long it has been `count`.
    fn steady_for(&mut self, count: u64) -> Duration {
        if replace(&mut self.count, count) != count {
            self.changed = Instant::now();
        }
        self.changed.elapsed()
    }
}

impl Fences {
    pub fn request(&self, fence: FenceNumber) {
        let mut state = self.state.lock();
        if fence >= state.requested.max(self.finished()) {
            state.requested = fence + 1;
            self.call_watcher(state);
        }
    }

    pub(super) fn call_watcher(&self, mut state: MutexGuard<State>) {
        if state.helpers == 0 && !replace(&mut state.has_news, true) {
            drop(state);
            self.wake_watcher.notify_one();
        }
    }

    /// The caller has set `has_watcher`.
    pub(super) fn start_watcher(self: &Arc<Self>) {
        let this = self.clone();
        if let Err(error) = weft_runtime::pool::spawn("weft-gpu", move || this.watch()) {
            self.state.lock().has_watcher = false;
            self.fail_all(Failure::new(format!("no thread could be started: {error}")));
            self.finish_passed();
        }
    }

    fn watch(self: &Arc<Self>) {
        let this = self.clone();
        let duty = Duty::new(move || this.start_watcher());
        let (mut added, mut finished) = (Trend::new(), Trend::new());
        let (mut pause, mut alarm) = (Duration::ZERO, None);
        while !duty.was_handed_over() {
            let mut state = self.pause(replace(&mut pause, TICK));
            let has_news = take(&mut state.has_news);
            let (quiet, stalled) = (added.steady_for(state.added), finished.steady_for(self.finished()));
            if state.added == self.finished() {
                if quiet > IDLE_LIFE {
                    state.has_watcher = false;
                    return;
                }
                continue;
            }
            let is_requested = state.requested > self.finished();
            let is_due = is_requested || quiet >= TICK || stalled > PATIENCE;
            if !is_due || state.helpers > 0 {
                continue;
            }
            drop(state);
            self.flush_if_overdue();
            let spin = if is_requested && (has_news || stalled < SPIN) { SPIN } else { Duration::ZERO };
            let has_advanced = wait::spin_at_most(spin, || {
                self.advance();
                self.finished() > finished.count
            });
            pause = if has_advanced || self.sleep_until_end(finished.count, &mut alarm).unwrap_or(false) {
                Duration::ZERO
            } else {
                (stalled.min(quiet) / POLL_DIVISOR).clamp(POLL_INTERVALS[0], POLL_INTERVALS[1])
            };
        }
    }

    fn pause(&self, time: Duration) -> MutexGuard<'_, State> {
        let state = self.state.lock();
        if time.is_zero() {
            return state;
        }
        let waited = self.wake_watcher.wait_timeout_while(state, time, |state| !state.has_news);
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    fn flush_if_overdue(&self) {
        if self.issuer.try_lock().is_some_and(|issuer| issuer.batch.is_overdue()) {
            self.flush();
        }
    }

    /// Sleeps until the card has done all that the stream has now, if `fence` could not be finished sooner.
    /// Says whether it did. A failure shows again when the stream is polled.
    pub(super) fn sleep_until_end(&self, fence: FenceNumber, alarm: &mut Option<Marker>) -> Outcome<bool> {
        let Some(issuer) = self.issuer.try_lock() else { return Ok(false) };
        let state = self.state.lock();
        if issuer.has_unmarked_work || state.markers.len() != 1 || state.passed > fence {
            return Ok(false);
        }
        drop(state);
        let current = self.context.enter()?;
        let alarm = match alarm {
            Some(alarm) => alarm,
            none => none.insert(Marker::for_sleeping(&current)?),
        };
        self.stream.record(&current, alarm)?;
        drop(issuer);
        alarm.sleep_until_passed(&current).map(|()| true)
    }
}
