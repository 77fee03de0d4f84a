//! An event's way from queued to ended, and the edges between events.

use std::mem::take;
use std::sync::Arc;

use smallvec::SmallVec;

use super::callbacks::call_all;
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

#[derive(Default)]
pub(super) struct State {
    command: Option<Box<dyn Command>>,
    /// Set when an event of the wait list failed: the command will not run.
    doomed: bool,
    /// Set when the command is in its stream, and later streamed commands may follow it there.
    issued: bool,
    error: Option<Box<Error>>,
    dependents: SmallVec<[(Arc<Event>, Edge); 1]>,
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
    pub(crate) fn depend_on(self: &Arc<Self>, earlier: &Event, edge: Edge) {
        let mut state = earlier.state.lock();
        let status = earlier.status();
        if status > CL_COMPLETE {
            if !(state.issued && self.follows_in_stream(earlier)) {
                self.blockers.fetch_add(1, Ordering::Relaxed);
                state.dependents.push((self.clone(), edge));
            }
        } else if status < CL_COMPLETE && edge == Edge::Wait {
            drop(state);
            self.state.lock().doomed = true;
        }
    }

    fn follows_in_stream(&self, earlier: &Event) -> bool {
        self.streamed && self.queue().map(Arc::as_ptr) == earlier.queue().map(Arc::as_ptr)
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
        if state.doomed {
            drop(state);
            drop(command);
            return self.end(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, draining);
        }
        // A stream may still be busy with what this command waits for, and does not say when it starts.
        let status = if self.streamed { CL_SUBMITTED } else { CL_RUNNING };
        self.status.store(status, Ordering::Release);
        let due: Vec<_> = state.callbacks.extract_if(.., |(trigger, _)| *trigger >= status).collect();
        drop(state);
        call_all(self, status, due);

        self.mark_start();
        let execution = Execution { event: self, queue };
        let stream = queue.stream();
        stream.filter(|_| self.is_timed()).inspect(|stream| stream.begin());
        let result = guarded(|| command.run(&execution));
        self.state.lock().command = Some(command);
        if let Some(stream) = stream {
            stream.fence(execution.defer());
            if self.streamed && result.is_ok() {
                self.let_followers_go(draining);
            }
        }
        self.release_hold(result, draining);
    }

    fn let_followers_go(&self, draining: Option<&Arc<Queue>>) {
        let mut state = self.state.lock();
        state.issued = true;
        let (followers, others): (SmallVec<_>, _) =
            take(&mut state.dependents).into_iter().partition(|(later, _)| later.follows_in_stream(self));
        state.dependents = others;
        drop(state);
        release(followers, CL_COMPLETE, draining);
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
        drop(state);
        let result = guarded(|| match error {
            Some(error) => Err(*error),
            None => epilogues.into_iter().try_for_each(|epilogue| epilogue()),
        });
        command.as_deref().inspect(|&command| self.mark_complete(command));
        // The command's objects go first, so that their destructors have run when a wait for the event returns.
        drop(command);
        let status = result.as_ref().map_or_else(Error::code, |()| CL_COMPLETE);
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
fn release(dependents: SmallVec<[(Arc<Event>, Edge); 1]>, status: cl_int, mut draining: Option<&Arc<Queue>>) {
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
