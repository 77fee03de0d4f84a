//! When a command passed each stage.

use super::Event;
use super::graph::Edges;
use crate::cl::CL_COMPLETE;
use crate::clock::now;
use crate::sync::Mutex;
use crate::trace::SpanId;
use crate::{Command, Queue, Result, ensure, error};

/// In nanoseconds of [`crate::clock::now`]; zero for a stage not yet reached.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub queued: u64,
    pub submitted: u64,
    pub start: u64,
    pub end: u64,
    /// Later than `end` when the kernel had children.
    pub complete: u64,
}

/// The part of an event that only profiling and tracing pay for.
pub(super) struct Timing {
    times: Mutex<Times>,
    span: Option<SpanId>,
}

impl Timing {
    pub fn wanted_by(queue: &Queue) -> Option<Box<Self>> {
        let span = SpanId::next();
        let start = || Box::new(Self { times: Mutex::new(Times { queued: now(), ..Times::default() }), span });
        (queue.is_profiling() || span.is_some()).then(start)
    }
}

impl Event {
    pub fn times(&self) -> Result<Times> {
        let times = self.times.as_ref().filter(|_| self.queue().is_some_and(|queue| queue.is_profiling()));
        let times = times.ok_or_else(|| {
            error!(CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not from a queue with CL_QUEUE_PROFILING_ENABLE")
        })?;
        ensure!(self.status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE, "the command is not complete");
        Ok(*times.times.lock())
    }

    pub(crate) fn is_timed(&self) -> bool {
        self.times.is_some()
    }

    pub(crate) fn span(&self) -> Option<SpanId> {
        self.times.as_ref()?.span
    }

    fn update_times(&self, update: impl FnOnce(&mut Times)) {
        if let Some(timing) = &self.times {
            update(&mut timing.times.lock());
        }
    }

    pub(super) fn mark_start(&self) {
        self.update_times(|times| {
            times.submitted = now();
            times.start = times.submitted;
        });
    }

    pub(crate) fn mark_end(&self) {
        self.update_times(|times| times.end = now());
    }

    pub(crate) fn set_times(&self, start: u64, end: u64) {
        // A device's clock matches the host's only roughly: keep the order of the stages, and the duration.
        self.update_times(|times| {
            times.start = start.max(times.submitted);
            times.end = times.start + end.saturating_sub(start);
            times.complete = times.end;
        });
    }

    pub(super) fn mark_complete(&self, command: &dyn Command, followed: &Edges) {
        let ends = followed.iter().filter_map(|(earlier, _)| Some(earlier.times.as_ref()?.times.lock().end));
        let earliest_start = ends.max().unwrap_or(0);
        self.update_times(|times| {
            if times.complete == 0 {
                times.complete = now();
            }
            if times.end == 0 {
                times.end = times.complete;
            }
            // The rounding of a device's clock must not put a command before one that it waited for.
            times.start = times.start.max(earliest_start);
            times.end = times.end.max(times.start);
            times.complete = times.complete.max(times.end);
            if let Some((span, queue)) = self.span().zip(self.queue()) {
                let queue = (queue.number(), queue.device().info().kind);
                span.record_queued(queue, self.kind, command.label(), command.bytes(), times.start..times.end);
            }
        });
    }
}
