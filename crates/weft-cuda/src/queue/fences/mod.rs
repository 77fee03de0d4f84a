//! A stream, and the fences that end its commands when the card has passed them.
//!
//! A command gets a marker of its own only if someone may still wait for it alone when more work comes, since a marker
//! cuts a [`Batch`]. The others are covered by the next marker. Passed fences are finished in order, by a host thread
//! that waits or by the stream's [`watcher`].
//!
//! A thread takes `issuer` before `state`, and never the locks of two streams. It holds `state` across no call that
//! could block, and neither lock while it finishes a fence.

mod finishing;
mod watcher;

use std::cell::Cell;
use std::collections::VecDeque;
use std::mem::{replace, take};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar};

use weft_runtime::Completion;
use weft_runtime::device::FenceNumber;
use weft_runtime::sync::BlockingMutex;

use super::Clock;
use super::batch::Batch;
use crate::driver::{Context, Current, Failure, Launch, Marker, Outcome, Stream};
use crate::uploads::Uploads;
use crate::wait;

/// A marker after this many launches lets a waiting thread finish them while the card runs the next.
const LAUNCHES_BETWEEN_MARKERS: u32 = 16;

thread_local! {
    /// The start of the profiled command that this thread is issuing.
    static BEGUN: Cell<Option<Marker>> = const { Cell::new(None) };
}

pub struct Fences {
    context: Context,
    stream: Stream,
    clock: Arc<Clock>,
    uploads: Arc<Uploads>,
    issuer: BlockingMutex<Issuer>,
    state: BlockingMutex<State>,
    /// How many fences have been finished. It changes only under the lock of `state`.
    finished: AtomicU64,
    wake_watcher: Condvar,
}

/// What a thread needs in order to add to the stream. It may block with this, while the stream is full.
#[derive(Default)]
struct Issuer {
    batch: Batch,
    /// Whether work was issued since the last marker.
    has_unmarked_work: bool,
    unmarked_launches: u32,
    /// Whether the last fence may need a marker before more work comes.
    last_was_observed: bool,
    /// How many of the card's [`Uploads`] the stream has waited for.
    uploads_awaited: u64,
    /// For the next fence.
    prerequisites: Vec<Prerequisite>,
}

/// Each count is of fences from the stream's first.
#[derive(Default)]
struct State {
    added: u64,
    /// Those that the card is known to have passed.
    passed: u64,
    /// Those that the host wants finished promptly.
    requested: u64,
    /// Those that fail, if they are not finished yet.
    failed: Option<(u64, Failure)>,
    /// The fences that no thread has begun to finish.
    pending: VecDeque<Fence>,
    /// The markers not known to be passed, oldest first, each with the count of fences that it covers.
    markers: VecDeque<(u64, Arc<Marker>)>,
    spare_markers: Vec<Arc<Marker>>,
    /// Whether a thread is finishing a fence. Only one does at a time, to keep their order.
    is_finishing: bool,
    /// The host threads that are polling the stream.
    helpers: u32,
    has_watcher: bool,
    /// Whether the watcher should look at once.
    has_news: bool,
}

struct Fence {
    done: Completion,
    /// The markers before and after a profiled command.
    timed: Option<(Marker, Arc<Marker>)>,
    prerequisites: Vec<Prerequisite>,
}

/// The fences of another stream that must be finished first, so that no event ends before one that it waited for.
#[derive(Clone)]
struct Prerequisite {
    stream: Arc<Fences>,
    count: u64,
}

impl Fences {
    pub fn new(context: Context, clock: Arc<Clock>, uploads: Arc<Uploads>) -> Outcome<Self> {
        let stream = Stream::new(&context.enter()?)?;
        let (issuer, state, finished, wake_watcher) = Default::default();
        Ok(Self { context, stream, clock, uploads, issuer, state, finished, wake_watcher })
    }

    fn finished(&self) -> u64 {
        self.finished.load(Ordering::Acquire)
    }

    pub fn is_idle(&self) -> bool {
        self.state.lock().added == self.finished()
    }

    /// Lets `work` add to the stream.
    pub fn issue(&self, work: impl FnOnce(&Current, &Stream) -> Outcome) -> Outcome {
        let (current, mut issuer) = (self.context.enter()?, self.issuer.lock());
        self.prepare_for_work(&current, &mut issuer)?;
        self.cut(&current, &mut issuer)?;
        work(&current, &self.stream)
    }

    /// # Safety
    /// As for [`Stream::launch`].
    pub unsafe fn launch(&self, launch: Launch) -> Outcome {
        let (current, mut issuer) = (self.context.enter()?, self.issuer.lock());
        let is_idle = !issuer.has_unmarked_work && self.is_idle();
        self.prepare_for_work(&current, &mut issuer)?;
        let was_holding = issuer.batch.is_holding();
        // SAFETY: the caller's promise.
        let added = unsafe { issuer.batch.add(&current, &self.stream, launch, is_idle) };
        if let (Err(failure), true) = (&added, was_holding) {
            self.fail_held(failure);
        }
        added?;
        issuer.unmarked_launches += 1;
        if issuer.unmarked_launches >= LAUNCHES_BETWEEN_MARKERS && !issuer.batch.is_holding() && !self.is_idle() {
            self.record(&current, &mut issuer, self.spare_marker(&current)?)?;
        }
        Ok(())
    }

    fn prepare_for_work(&self, current: &Current, issuer: &mut Issuer) -> Outcome {
        self.mark_last_if_observed(issuer);
        issuer.has_unmarked_work = true;
        let uploads = self.uploads.count();
        if issuer.uploads_awaited < uploads {
            self.cut(current, issuer)?;
            self.uploads.precede(current, &self.stream)?;
            issuer.uploads_awaited = uploads;
        }
        Ok(())
    }

    /// A failure here shows again when the stream is polled.
    fn mark_last_if_observed(&self, issuer: &mut Issuer) {
        if !take(&mut issuer.last_was_observed) || !issuer.has_unmarked_work {
            return;
        }
        let state = self.state.lock();
        if state.requested == state.added || state.pending.back().is_some_and(|last| last.done.is_observed()) {
            drop(state);
            let _ = self.context.enter().and_then(|current| self.mark(&current, issuer));
        }
    }

    fn cut(&self, current: &Current, issuer: &mut Issuer) -> Outcome {
        issuer.batch.cut(current, &self.stream).inspect_err(|failure| self.fail_held(failure))
    }

    /// Held launches belong to any of the unfinished fences, or to the one that is about to be added.
    fn fail_held(&self, failure: &Failure) {
        let mut state = self.state.lock();
        state.failed = Some((state.added + 1, failure.clone()));
    }

    /// Gives the driver the held launches. If another thread is adding to the stream, that is left to it.
    pub fn flush(&self) {
        if let Some(mut issuer) = self.issuer.try_lock()
            && let Ok(current) = self.context.enter()
        {
            // The fences report a failure.
            let _ = self.cut(&current, &mut issuer);
        }
    }

    pub fn synchronize(&self) -> Outcome {
        let current = self.context.enter()?;
        self.cut(&current, &mut self.issuer.lock())?;
        wait::until_idle(&current, &self.stream)
    }

    /// Makes later work, and the next fence, wait for `fence` of `other`.
    pub fn wait_for(&self, other: &Arc<Self>, fence: FenceNumber) -> Outcome {
        let is_covered = |known: &Prerequisite| Arc::ptr_eq(&known.stream, other) && known.count > fence;
        if self.issuer.lock().prerequisites.iter().any(is_covered) {
            return Ok(());
        }
        if let Some(marker) = other.marker_after(fence)? {
            self.issue(|current, stream| stream.wait_for(current, &marker))?;
        }
        self.issuer.lock().prerequisites.push(Prerequisite { stream: other.clone(), count: fence + 1 });
        Ok(())
    }

    /// The first marker that covers `fence`, or `None` if the card has passed that.
    fn marker_after(&self, fence: FenceNumber) -> Outcome<Option<Arc<Marker>>> {
        loop {
            let state = self.state.lock();
            if state.passed > fence {
                return Ok(None);
            }
            let first = state.markers.partition_point(|(covered, _)| *covered <= fence);
            if let Some((_, marker)) = state.markers.get(first) {
                return Ok(Some(marker.clone()));
            }
            drop(state);
            self.mark(&self.context.enter()?, &mut self.issuer.lock())?;
        }
    }

    /// Covers all the work so far with a marker.
    fn mark(&self, current: &Current, issuer: &mut Issuer) -> Outcome {
        self.mark_with(current, issuer, self.spare_marker(current)?)
    }

    fn mark_with(&self, current: &Current, issuer: &mut Issuer, marker: Arc<Marker>) -> Outcome {
        // The marker must tell when the launches that did start have ended.
        let _ = self.cut(current, issuer);
        self.record(current, issuer, marker)
    }

    fn spare_marker(&self, current: &Current) -> Outcome<Arc<Marker>> {
        let spare = self.state.lock().spare_markers.pop();
        spare.map_or_else(|| Marker::for_ordering(current).map(Arc::new), Ok)
    }

    /// No launch may be held.
    fn record(&self, current: &Current, issuer: &mut Issuer, marker: Arc<Marker>) -> Outcome {
        self.stream.record(current, &marker)?;
        (issuer.has_unmarked_work, issuer.unmarked_launches) = (false, 0);
        let mut state = self.state.lock();
        let covered = state.added;
        state.markers.push_back((covered, marker));
        Ok(())
    }

    pub fn begin(&self) {
        let timestamp = || {
            let (current, mut issuer) = (self.context.enter()?, self.issuer.lock());
            let marker = Marker::for_timing(&current)?;
            self.mark_last_if_observed(&mut issuer);
            self.cut(&current, &mut issuer)?;
            self.stream.record(&current, &marker).map(|()| marker)
        };
        // Without a marker the command keeps the host's measure.
        BEGUN.set(timestamp().ok());
    }

    pub fn add(self: &Arc<Self>, done: Completion) -> FenceNumber {
        let mut issuer = self.issuer.lock();
        self.mark_last_if_observed(&mut issuer);
        let timed = self.time(&done, &mut issuer);
        issuer.last_was_observed = done.is_observed();
        let mut state = self.state.lock();
        let number = state.added;
        state.added += 1;
        state.pending.push_back(Fence { done, timed, prerequisites: take(&mut issuer.prerequisites) });
        if !issuer.has_unmarked_work {
            match state.markers.back_mut() {
                Some((covered, _)) => *covered = number + 1,
                None => state.passed = number + 1,
            }
        }
        drop(issuer);
        if state.passed > number && self.finished() == number {
            drop(state);
            self.finish_passed();
            state = self.state.lock();
        }
        if self.finished() <= number && !replace(&mut state.has_watcher, true) {
            drop(state);
            self.start_watcher();
        }
        number
    }

    /// The markers before and after a profiled command.
    fn time(&self, done: &Completion, issuer: &mut Issuer) -> Option<(Marker, Arc<Marker>)> {
        let start = if done.is_profiled() { BEGUN.take()? } else { return None };
        // A command that gave an idle stream no work ran on the host, and keeps the host's measure.
        if !issuer.has_unmarked_work && self.is_idle() {
            return None;
        }
        let current = self.context.enter().ok()?;
        let end = Arc::new(Marker::for_timing(&current).ok()?);
        self.mark_with(&current, issuer, end.clone()).ok().map(|()| (start, end))
    }
}
