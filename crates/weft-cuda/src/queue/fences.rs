//! Ends commands when the stream has passed them.
//!
//! A marker costs almost as much as a launch, so a command gets one only if someone may wait for it alone. The others
//! end with the next marker, or when the stream runs dry. A host thread that waits polls the stream itself for a
//! moment. Otherwise a watcher thread does the work: it looks in at short intervals, so that an enqueue need not wake
//! it, sleeps on markers, and ends when the queue has been idle for a while.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, MutexGuard, PoisonError};
use std::time::Duration;

use weft_runtime::sync::BlockingMutex as Mutex;
use weft_runtime::{Completion, Error, clock};

use super::Clock;
use crate::driver::{Context, Current, Failure, Marker, Outcome, Stream};
use crate::wait;

const TICK: Duration = Duration::from_micros(250);
const IDLE_TICKS: u32 = 200;
/// For this many ticks the watcher keeps away from a queue that is being filled. Nobody can see those commands end,
/// and ending them on another core would slow the thread that enqueues.
const PATIENT_TICKS: u32 = 64;
const SPARE_MARKERS: usize = 256;

thread_local! {
    /// The start of the profiled command that this thread is issuing.
    static BEGUN: Cell<Option<Marker>> = const { Cell::new(None) };
}

pub struct Fences {
    pub context: Context,
    pub stream: Stream,
    clock: Arc<Clock>,
    /// Whether work was issued since the last fence.
    has_new_work: AtomicBool,
    state: Mutex<State>,
    wake_watcher: Condvar,
}

#[derive(Default)]
struct State {
    pending: VecDeque<Fence>,
    /// The number of the first pending fence.
    first: u64,
    /// Each marker, oldest first, with the number of the first fence that it does not cover.
    markers: VecDeque<(u64, Arc<Marker>)>,
    spare: Vec<Arc<Marker>>,
    /// Whether a thread is finishing fences. Only one does at a time, to keep their order.
    finishing: bool,
    helpers: u32,
    watched: bool,
    /// Whether the host has asked for the pending commands to end soon.
    hurried: bool,
}

struct Fence {
    done: Completion,
    timed: Option<(Marker, Arc<Marker>)>,
}

impl State {
    fn end(&self) -> u64 {
        self.first + self.pending.len() as u64
    }

    fn is_urgent(&self) -> bool {
        !self.markers.is_empty() || self.hurried && !self.pending.is_empty()
    }
}

impl Fences {
    pub fn new(context: Context, stream: Stream, clock: Arc<Clock>) -> Self {
        let (has_new_work, state, wake_watcher) = Default::default();
        Self { context, stream, clock, has_new_work, state, wake_watcher }
    }

    pub fn note_work(&self) {
        self.has_new_work.store(true, Ordering::Release);
    }

    pub fn begin(&self) {
        // Without a marker the command keeps the host's measure.
        BEGUN.set(self.timestamp().ok());
    }

    fn timestamp(&self) -> Outcome<Marker> {
        let current = self.context.enter()?;
        let marker = Marker::for_timing(&current)?;
        self.stream.record(&current, &marker).map(|()| marker)
    }

    pub fn add(self: &Arc<Self>, done: Completion) {
        let begun = if done.is_profiled() { BEGUN.take() } else { None };
        let mut state = self.state.lock();
        if !self.has_new_work.swap(false, Ordering::AcqRel) && state.pending.is_empty() && !state.finishing {
            drop(state);
            return done.finish(Ok(()));
        }
        let timed = begun.and_then(|start| Some((start, Arc::new(self.timestamp().ok()?))));
        let (end_marker, observed) = (timed.as_ref().map(|(_, end)| end.clone()), done.is_observed());
        state.pending.push_back(Fence { done, timed });
        if let Some(marker) = end_marker {
            let end = state.end();
            state.markers.push_back((end, marker));
        } else if observed {
            // A failure here shows again when the stream is polled.
            let _ = self.context.enter().and_then(|current| self.mark(&current, &mut state));
        }
        if !std::mem::replace(&mut state.watched, true) {
            drop(state);
            self.start_watcher();
        }
    }

    /// Covers every pending fence with a marker.
    fn mark(&self, current: &Current, state: &mut State) -> Outcome {
        let marker = state.spare.pop().map_or_else(|| Marker::for_waiting(current).map(Arc::new), Ok)?;
        self.stream.record(current, &marker)?;
        state.markers.push_back((state.end(), marker));
        state.hurried = false;
        Ok(())
    }

    pub fn hurry(&self) {
        let mut state = self.state.lock();
        if !state.pending.is_empty() && !std::mem::replace(&mut state.hurried, true) {
            drop(state);
            self.wake_watcher.notify_one();
        }
    }

    pub fn help(&self, done: &dyn Fn() -> bool) {
        let Ok(current) = self.context.enter() else { return };
        self.state.lock().helpers += 1;
        let ended = wait::spin(|| Ok::<_, Failure>(done() || !self.poll(&current)));
        self.state.lock().helpers -= 1;
        if !ended.unwrap_or(false) {
            self.hurry();
        }
    }

    /// Finishes what the stream has passed, and returns whether anything is left.
    fn poll(&self, current: &Current) -> bool {
        let state = self.state.lock();
        if state.pending.is_empty() || state.finishing {
            return state.finishing;
        }
        let (end, marker) = (state.end(), state.markers.front().cloned());
        drop(state);
        let passed = match marker {
            Some((covered, marker)) => marker.is_passed(current).map(|passed| passed.then_some(covered)),
            None => self.stream.is_idle(current).map(|idle| idle.then_some(end)),
        };
        match passed {
            Ok(None) => {}
            Ok(Some(covered)) => self.finish(covered, Ok(current)),
            Err(failure) => self.finish(end, Err(failure)),
        }
        true
    }

    /// Finishes the fences before number `end`, unless another thread is at it.
    fn finish(&self, end: u64, outcome: Outcome<&Current>) {
        let mut state = self.state.lock();
        if state.finishing || end <= state.first {
            return;
        }
        let count = (end - state.first) as usize;
        let passed: Vec<_> = state.pending.drain(..count).collect();
        (state.first, state.finishing) = (end, true);
        state.hurried &= !state.pending.is_empty();
        while let Some((_, marker)) = state.markers.pop_front_if(|(covered, _)| *covered <= end) {
            if Arc::strong_count(&marker) == 1 && state.spare.len() < SPARE_MARKERS {
                state.spare.push(marker);
            }
        }
        drop(state);
        for Fence { done, timed } in passed {
            if let (Ok(current), Some((start, end))) = (&outcome, timed)
                && let Ok(duration) = end.nanoseconds_since(current, &start)
                && let Ok(end) = self.clock.time_of(current, &end)
            {
                let end = end.min(clock::now());
                done.set_times(end.saturating_add_signed(-duration), end);
            }
            done.finish(outcome.as_ref().map(|_| ()).map_err(|failure| Error::from(failure.clone())));
        }
        self.state.lock().finishing = false;
    }

    fn start_watcher(self: &Arc<Self>) {
        let fences = self.clone();
        let started = self.context.enter().and_then(|_| {
            let watcher = weft_runtime::pool::spawn("weft-gpu", move || fences.watch());
            watcher.map_err(|error| Failure::new(format!("no thread could be started: {error}")))
        });
        if let Err(failure) = started {
            self.give_up(failure);
        }
    }

    /// Fails all that is pending, once the card no longer uses its memory.
    fn give_up(&self, failure: Failure) {
        let _ = self.context.enter().and_then(|current| wait::until_idle(&current, &self.stream));
        let mut state = self.state.lock();
        state.watched = false;
        let end = state.end();
        drop(state);
        self.finish(end, Err(failure));
    }

    fn watch(&self) {
        let current = match self.context.enter() {
            Ok(current) => current,
            Err(failure) => return self.give_up(failure),
        };
        let mut state = self.state.lock();
        let (mut idle, mut waited) = (0, 0);
        while idle < IDLE_TICKS {
            let end = state.end();
            if !state.is_urgent() || state.helpers > 0 || state.finishing {
                state = self.wake_watcher.wait_timeout(state, TICK).unwrap_or_else(PoisonError::into_inner).0;
            }
            let is_filling = state.end() != end;
            idle = if state.pending.is_empty() && !is_filling { idle + 1 } else { 0 };
            waited = if state.pending.is_empty() { 0 } else { waited + 1 };
            let is_due = state.is_urgent() || waited > 0 && !is_filling || waited > PATIENT_TICKS;
            if is_due && state.helpers == 0 && !state.finishing {
                self.sleep_on_next_marker(&current, state);
                (state, waited) = (self.state.lock(), 0);
            }
        }
        state.watched = false;
    }

    fn sleep_on_next_marker(&self, current: &Current, mut state: MutexGuard<State>) {
        let marked = if state.markers.is_empty() { self.mark(current, &mut state) } else { Ok(()) };
        let (end, next) = (state.end(), state.markers.front().cloned());
        drop(state);
        let passed = match next {
            Some((covered, marker)) => marker.sleep_until_passed(current).map(|()| covered),
            None => marked.map(|()| end),
        };
        match passed {
            Ok(covered) => self.finish(covered, Ok(current)),
            Err(failure) => self.finish(end, Err(failure)),
        }
    }
}
