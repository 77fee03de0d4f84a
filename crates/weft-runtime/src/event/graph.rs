//! An event's way from queued to ended, and the edges between events.

use std::mem::take;
use std::sync::Arc;

use smallvec::SmallVec;

use super::callbacks::call_all;
use super::streaming::{Position, any_failed};
use super::{Callback, Event};
use crate::cl::*;
use crate::error::guarded;
use crate::sync::atomic::Ordering;
use crate::sync::thread::Thread;
use crate::{Command, Error, Execution, Queue, Result};

type Epilogue = Box<dyn FnOnce() -> Result<()> + Send>;

/// Why one event waits for another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edge {
    /// The order of a queue. A failure does not cross it, so a queue outlives a failed command.
    Order,
    /// A wait list.
    Wait,
}

pub(super) type Edges = SmallVec<[(Arc<Event>, Edge); 1]>;

#[derive(Default)]
pub(super) struct State {
    command: Option<Box<dyn Command>>,
    /// Set when an event of the wait list failed: the command will not run.
    doomed: bool,
    error: Option<Box<Error>>,
    pub position: Option<Position>,
    /// Set when the command is in its stream, and streamed commands need not wait for it on the host.
    pub may_be_followed: bool,
    /// The commands that the device keeps before this one, beyond the order of an in-order queue.
    followed: Edges,
    pub dependents: Edges,
    epilogues: Vec<Epilogue>,
    pub callbacks: Vec<(cl_int, Callback)>,
    pub sleepers: Vec<Thread>,
}

impl State {
    pub fn with_command(command: Box<dyn Command>) -> Self {
        Self { command: Some(command), ..Self::default() }
    }
}

impl Event {
    /// Makes this event, which still has its first blocker, wait for `earlier`.
    pub(crate) fn depend_on(self: &Arc<Self>, earlier: &Arc<Event>, edge: Edge) {
        let mut state = earlier.state.lock();
        let status = earlier.status();
        if status <= CL_COMPLETE {
            drop(state);
            if status < CL_COMPLETE && edge == Edge::Wait {
                self.state.lock().doomed = true;
            }
            return;
        }
        let follows = self.can_follow(earlier);
        let waits_on_host = !(follows && state.may_be_followed);
        if waits_on_host {
            self.blockers.fetch_add(1, Ordering::Relaxed);
            state.dependents.push((self.clone(), edge));
        }
        let position = state.position;
        drop(state);
        if let Some(position) = position.filter(|_| waits_on_host) {
            earlier.request_end(position);
        }
        if follows && (edge == Edge::Wait || self.queue().is_some_and(|queue| !queue.is_in_order())) {
            self.state.lock().followed.push((earlier.clone(), edge));
        }
    }

    /// Removes one blocker, and says whether that made the command ready.
    pub(crate) fn unblock(&self) -> bool {
        self.blockers.fetch_sub(1, Ordering::AcqRel) == 1
    }

    /// Runs a ready command. `draining` says that the caller looks at the queue's ready list next.
    pub(crate) fn run(self: &Arc<Self>, queue: &Arc<Queue>, draining: bool) {
        let draining = draining.then_some(queue);
        let mut state = self.state.lock();
        let command = state.command.take().expect("a command becomes ready once");
        let (doomed, followed) = (state.doomed, state.followed.clone());
        // A stream may still be busy with what this command waits for, and does not say when it starts.
        let status = if self.streamed { CL_SUBMITTED } else { CL_RUNNING };
        let mut due = Vec::new();
        if !doomed {
            self.status.store(status, Ordering::Release);
            due.extend(state.callbacks.extract_if(.., |(trigger, _)| *trigger >= status));
        }
        drop(state);
        call_all(self, status, due);

        self.mark_start();
        // A doomed command keeps its place in the stream, since later ones rely on it to end after the earlier.
        let uses_stream = queue.has_streams() && (self.streamed || !doomed);
        let (index, joined) = if uses_stream { self.join_stream(queue, &followed) } else { (0, Ok(())) };
        drop(followed);
        let stream = queue.stream(index).filter(|_| uses_stream);
        let execution = Execution { event: self, queue, stream };
        let result = match joined {
            Ok(()) if !doomed => {
                stream.filter(|_| self.is_timed()).inspect(|stream| stream.begin());
                guarded(|| command.run(&execution))
            }
            not_run => not_run,
        };
        self.state.lock().command = Some(command);
        let Some(stream) = stream else { return self.release_hold(result, draining) };
        let (done, well) = (execution.defer(), result.is_ok() && !doomed);
        if self.streamed {
            // The fence must have the last hold, or a follower could end before this event.
            self.release_hold(result, draining);
            self.fence((index, stream), done, well, draining);
        } else {
            self.fence((index, stream), done, false, draining);
            self.release_hold(result, draining);
        }
    }

    pub(crate) fn hold(&self) {
        self.holds.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn add_epilogue(&self, epilogue: Epilogue) {
        self.state.lock().epilogues.push(epilogue);
    }

    pub(crate) fn release_hold(self: &Arc<Self>, result: Result<()>, draining: Option<&Arc<Queue>>) {
        if let Err(error) = result {
            self.state.lock().error.get_or_insert(Box::new(error));
        }
        if self.holds.fetch_sub(1, Ordering::AcqRel) != 1 {
            return;
        }
        let mut state = self.state.lock();
        let (command, epilogues, error) = (state.command.take(), take(&mut state.epilogues), state.error.take());
        let (doomed, followed) = (state.doomed, take(&mut state.followed));
        drop(state);
        let doomed = doomed || any_failed(&followed);
        let result = guarded(|| match error {
            Some(error) => Err(*error),
            None => epilogues.into_iter().filter(|_| !doomed).try_for_each(|epilogue| epilogue()),
        });
        if let Some(command) = command.as_deref().filter(|_| !doomed) {
            self.mark_complete(command, &followed);
        }
        // The command's objects go first, so that their destructors have run when a wait for the event returns.
        drop((command, followed));
        let status = match &result {
            Err(error) => error.code(),
            Ok(()) if doomed => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            Ok(()) => CL_COMPLETE,
        };
        if let (Err(error), Some(queue)) = (result, self.queue()) {
            queue.note_fault(error);
        }
        self.end(status, draining);
    }

    pub(super) fn end(self: &Arc<Self>, status: cl_int, draining: Option<&Arc<Queue>>) {
        let mut state = self.state.lock();
        self.status.store(status, Ordering::Release);
        let (dependents, sleepers) = (take(&mut state.dependents), take(&mut state.sleepers));
        let callbacks = take(&mut state.callbacks);
        drop(state);
        if let Some(queue) = self.queue() {
            queue.retire(self);
        }
        // A callback may take long, or wait for the very commands that this thread would run next.
        release(dependents, status, draining.filter(|_| callbacks.is_empty()));
        sleepers.iter().for_each(Thread::unpark);
        call_all(self, status, callbacks);
    }
}

/// Tells `dependents` that one of their blockers ended with `status`.
pub(super) fn release(dependents: Edges, status: cl_int, mut draining: Option<&Arc<Queue>>) {
    for (event, edge) in dependents {
        if status < CL_COMPLETE && edge == Edge::Wait {
            event.state.lock().doomed = true;
        }
        if event.unblock()
            && let Some(queue) = event.queue()
        {
            queue.make_ready(event.clone());
            // The draining thread takes one command itself; workers get the others.
            if draining.take_if(|drained| Arc::ptr_eq(drained, queue)).is_none() {
                queue.call_worker();
            }
        }
    }
}

impl Drop for Event {
    /// Only a user event can be dropped before it ends. Nobody can resolve it then, so its dependents fail.
    fn drop(&mut self) {
        release(take(&mut self.state.get_mut().dependents), CL_INVALID_EVENT, None);
    }
}
