//! Events, which are also the nodes of the command graph.
//!
//! An event counts its *blockers*, the events that it waits for. The last to end puts it on its queue's ready list,
//! and whoever takes it from there runs it. It then counts its *holds*, and ends when the last is released. No step
//! calls the next command's, so a chain of any length takes constant stack.

mod callbacks;
mod duty;
mod graph;
mod streaming;
mod times;

use std::sync::Arc;

pub use duty::Duty;
pub(crate) use duty::hand_over_all;
pub(crate) use graph::Edge;
use graph::State;
pub use times::Times;
use times::Timing;

use crate::cl::*;
use crate::object::Header;
use crate::sync::atomic::{AtomicI32, AtomicU32, Ordering};
use crate::sync::{Mutex, spin_until, thread};
use crate::{Command, Context, Queue, Result, ensure, object};

/// Called with the status that it asked for, or with the error that ended the event.
pub type Callback = Box<dyn FnOnce(&Arc<Event>, cl_int) + Send>;

/// How long a blocked host thread polls before it sleeps, in nanoseconds.
const SPIN: u64 = 30_000;

#[repr(C)]
pub struct Event {
    header: Header,
    origin: Origin,
    kind: cl_command_type,
    /// Its place among its queue's commands.
    sequence: u64,
    streamed: bool,
    observed: bool,
    /// Only falls, and only under the lock of `state` once it reaches `CL_COMPLETE`.
    status: AtomicI32,
    blockers: AtomicU32,
    holds: AtomicU32,
    state: Mutex<State>,
    times: Option<Box<Timing>>,
}

enum Origin {
    User(Arc<Context>),
    Command(Arc<Queue>),
}

object!(Event, "event", CL_INVALID_EVENT);

impl Event {
    pub fn user(context: Arc<Context>) -> Arc<Self> {
        Arc::new(Self::new(Origin::User(context), CL_COMMAND_USER, CL_SUBMITTED, State::default()))
    }

    /// The event starts with one blocker, which the queue removes once it has added the real ones.
    pub(crate) fn for_command(
        queue: Arc<Queue>,
        kind: cl_command_type,
        sequence: u64,
        streamed: bool,
        observed: bool,
        command: Box<dyn Command>,
    ) -> Arc<Self> {
        let times = Timing::wanted_by(&queue);
        let mut event = Self::new(Origin::Command(queue), kind, CL_QUEUED, State::with_command(command));
        (event.sequence, event.streamed, event.observed, event.times) = (sequence, streamed, observed, times);
        Arc::new(event)
    }

    fn new(origin: Origin, kind: cl_command_type, status: cl_int, state: State) -> Self {
        Self {
            header: Header::new::<Self>(),
            origin,
            kind,
            sequence: 0,
            streamed: false,
            observed: false,
            status: AtomicI32::new(status),
            blockers: AtomicU32::new(1),
            holds: AtomicU32::new(1),
            state: Mutex::new(state),
            times: None,
        }
    }

    pub fn context(&self) -> &Arc<Context> {
        match &self.origin {
            Origin::User(context) => context,
            Origin::Command(queue) => queue.context(),
        }
    }

    /// `None` for a user event.
    pub fn queue(&self) -> Option<&Arc<Queue>> {
        match &self.origin {
            Origin::User(_) => None,
            Origin::Command(queue) => Some(queue),
        }
    }

    pub fn kind(&self) -> cl_command_type {
        self.kind
    }

    pub(crate) fn sequence(&self) -> u64 {
        self.sequence
    }

    pub(crate) fn is_observed(&self) -> bool {
        self.observed
    }

    pub fn status(&self) -> cl_int {
        self.status.load(Ordering::Acquire)
    }

    /// Whether it is complete or has failed.
    pub fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    /// Makes sure that the command gets run, and ends promptly, without another call from the host.
    pub fn flush(&self) {
        let Some(queue) = self.queue().filter(|queue| !self.has_ended() && queue.check_process().is_ok()) else {
            return;
        };
        match self.position() {
            Some(position) => self.request_end(position),
            None => queue.flush(),
        }
    }

    /// The status, for a host that may do nothing but ask again.
    pub fn poll(&self) -> cl_int {
        if !self.has_ended() {
            hand_over_all();
            self.flush();
        }
        self.check_process().map_or_else(|error| error.code(), |()| self.status())
    }

    /// Refuses a command that was in flight when the process forked, since it will never end here.
    pub(crate) fn check_process(&self) -> Result<()> {
        self.queue().filter(|_| !self.has_ended()).map_or(Ok(()), |queue| queue.check_process())
    }

    /// Ends a user event with `CL_COMPLETE` or a negative status.
    pub fn resolve(self: &Arc<Self>, status: cl_int) -> Result<()> {
        ensure!(self.queue().is_none(), CL_INVALID_EVENT, "the event is not a user event");
        ensure!(status <= CL_COMPLETE, CL_INVALID_VALUE, "status {status} is neither CL_COMPLETE nor negative");
        let first = self.holds.swap(0, Ordering::AcqRel) == 1;
        ensure!(first, CL_INVALID_OPERATION, "the user event's status was set before");
        self.end(status, None);
        Ok(())
    }

    /// Calls `callback` once the status is `trigger` or past it; at once, if it already is.
    pub fn on_status(self: &Arc<Self>, trigger: cl_int, callback: Callback) {
        let mut state = self.state.lock();
        let status = self.status();
        if status <= trigger {
            drop(state);
            callbacks::call_all(self, status, vec![(trigger, callback)]);
        } else {
            state.callbacks.push((trigger, callback));
            drop(state);
            self.flush();
        }
    }

    /// Blocks until the event has ended, running commands that it depends on meanwhile.
    pub fn wait(&self) -> Result<()> {
        if let Some(queue) = self.queue().filter(|_| !self.has_ended()) {
            queue.check_process()?;
            queue.help_until(self, false);
        }
        self.sleep();
        let status = self.status();
        ensure!(
            status == CL_COMPLETE,
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            "an awaited event failed with status {status}"
        );
        Ok(())
    }

    /// Blocks until all of `events` have ended, whether or not some fail.
    pub fn wait_for_all(events: &[Arc<Self>]) -> Result<()> {
        // This thread can serve only one queue at a time.
        let queue = |event: &Self| event.queue().map(Arc::as_ptr);
        let elsewhere = events.iter().filter(|event| !event.has_ended() && queue(event) != queue(&events[0]));
        elsewhere.filter_map(|event| event.queue()).for_each(Queue::flush);
        let mut outcome = Ok(());
        for event in events {
            outcome = outcome.and(event.wait());
        }
        outcome
    }

    /// Blocks until other threads have ended the event.
    pub(crate) fn sleep(&self) {
        if self.has_ended() {
            return;
        }
        hand_over_all();
        if spin_until(SPIN, || self.has_ended()) {
            return;
        }
        let mut state = self.state.lock();
        state.sleepers.push(thread::current());
        let position = state.position;
        drop(state);
        if let Some(position) = position {
            self.request_end(position);
        }
        crate::pool::blocking(|| {
            while !self.has_ended() {
                thread::park();
            }
        });
    }
}
