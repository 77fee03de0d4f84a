//! Finds out how far the card has come, and finishes the fences that it has passed.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use smallvec::{SmallVec, smallvec};
use weft_runtime::device::FenceNumber;
use weft_runtime::event::Duty;
use weft_runtime::{Error, clock};

use super::{Fence, Fences, Prerequisite, State};
use crate::driver::{Current, Failure, Marker, Outcome};
use crate::wait;

/// More than the driver lets a stream run ahead.
const SPARE_MARKERS: usize = 2048;

impl Prerequisite {
    fn is_met(&self) -> bool {
        self.stream.finished() >= self.count
    }
}

impl Fences {
    /// Finishes fences on the calling thread until `done`, none is left, or the time to spin is over.
    /// Then it sleeps here if it can, which saves the watcher's waking it.
    pub fn help(self: &Arc<Self>, fence: Option<FenceNumber>, done: &dyn Fn() -> bool) {
        self.state.lock().helpers += 1;
        let this = self.clone();
        let duty = Duty::new(move || this.stop_helping());
        wait::spin(|| {
            self.advance();
            done() || self.is_idle()
        });
        if !duty.was_handed_over() {
            self.stop_helping();
        }
        if fence.is_some_and(|fence| self.sleep_until_end(fence, &mut None).unwrap_or(false)) {
            self.advance();
        }
    }

    fn stop_helping(&self) {
        let mut state = self.state.lock();
        state.helpers -= 1;
        if state.requested > self.finished() {
            self.call_watcher(state);
        }
    }

    /// Finishes what the card has passed by now.
    pub(super) fn advance(self: &Arc<Self>) {
        self.poll();
        self.finish_passed();
    }

    fn poll(&self) {
        if let Err(failure) = self.context.enter().and_then(|current| self.poll_markers(&current)) {
            self.fail_all(failure);
        }
    }

    fn poll_markers(&self, current: &Current) -> Outcome {
        let mut state = self.state.lock();
        // A thread that keeps adding fences must not keep this one here.
        let end = state.added;
        while state.passed < end {
            let oldest = state.markers.front().map(|(_, marker)| marker.clone());
            drop(state);
            let Some(marker) = oldest else {
                return self.issuer.try_lock().map_or(Ok(()), |mut issuer| self.mark(current, &mut issuer));
            };
            if !marker.is_passed(current)? {
                return Ok(());
            }
            state = self.state.lock();
            state.note_passed(marker);
        }
        Ok(())
    }

    /// Has every fence so far fail, once the card no longer uses its command's memory.
    pub(super) fn fail_all(&self, failure: Failure) {
        let end = self.state.lock().added;
        // This too fails at once if the card has faulted.
        let _ = self.synchronize();
        let mut state = self.state.lock();
        state.passed = state.passed.max(end);
        state.markers.retain(|(covered, _)| *covered > end);
        if state.failed.as_ref().is_none_or(|(count, _)| *count < end) {
            state.failed = Some((end, failure));
        }
    }

    /// Finishes the passed fences, and before them those of other streams that they waited for.
    /// It stops at a stream where another thread is at it.
    pub(super) fn finish_passed(self: &Arc<Self>) {
        let mut goals: SmallVec<[_; 2]> = smallvec![Prerequisite { stream: self.clone(), count: u64::MAX }];
        while let Some(goal) = goals.last() {
            if let Some(unmet) = goal.stream.finish_up_to(goal.count) {
                unmet.stream.poll();
                goals.push(unmet);
            } else if goal.is_met() {
                goals.pop();
            } else {
                return;
            }
        }
    }

    /// Finishes passed fences until `count` are, and gives the prerequisite that stopped it, if one did.
    fn finish_up_to(self: &Arc<Self>, count: u64) -> Option<Prerequisite> {
        let mut duty = None;
        let mut state = self.state.lock();
        while !state.is_finishing && self.finished() < state.passed.min(count) {
            if let Some(unmet) = state.pending[0].prerequisites.iter().find(|prerequisite| !prerequisite.is_met()) {
                return Some(unmet.clone());
            }
            let fence = state.pending.pop_front()?;
            let failed = state.failed.as_ref().filter(|(failed, _)| self.finished() < *failed);
            let failure = failed.map(|(_, failure)| failure.clone());
            state.is_finishing = true;
            drop(state);
            // A callback that waits runs after its event has ended, so other threads may go on from there.
            let duty = duty.get_or_insert_with(|| {
                let this = self.clone();
                Duty::new(move || this.note_finished(&mut this.state.lock()))
            });
            self.finish(fence, failure);
            if duty.was_handed_over() {
                return None;
            }
            state = self.state.lock();
            self.note_finished(&mut state);
        }
        None
    }

    fn note_finished(&self, state: &mut State) {
        state.is_finishing = false;
        self.finished.fetch_add(1, Ordering::Release);
    }

    fn finish(&self, Fence { done, timed, .. }: Fence, failure: Option<Failure>) {
        if let Some(failure) = failure {
            return done.finish(Err(Error::from(failure)));
        }
        if let Some(Ok((start, end))) = timed.map(|(start, end)| self.times_of(&start, &end)) {
            done.set_times(start, end);
        }
        done.finish(Ok(()));
    }

    fn times_of(&self, start: &Marker, end: &Marker) -> Outcome<(u64, u64)> {
        let current = self.context.enter()?;
        let duration = end.nanoseconds_since(&current, start)?;
        let end = self.clock.time_of(&current, end)?.min(clock::now());
        Ok((end.saturating_add_signed(-duration), end))
    }
}

impl State {
    /// Another thread may have noted it first.
    fn note_passed(&mut self, marker: Arc<Marker>) {
        let Some((covered, _)) = self.markers.pop_front_if(|(_, oldest)| Arc::ptr_eq(oldest, &marker)) else { return };
        self.passed = self.passed.max(covered);
        if Arc::strong_count(&marker) == 1 && self.spare_markers.len() < SPARE_MARKERS {
            self.spare_markers.push(marker);
        }
    }
}
