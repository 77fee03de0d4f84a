//! How a host queue orders its commands and gets them run.
//!
//! A ready command waits on the queue's ready list for the first thread to come: a worker, or a host thread that is
//! blocked on it. A host thread runs only what its wait depends on, since anything else might never end.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use super::Queue;
use super::unfinished::Unfinished;
use crate::cl::*;
use crate::device::Stream;
use crate::event::{Edge, hand_over_all};
use crate::pool::{self, Task};
use crate::sync::MutexGuard;
use crate::sync::atomic::Ordering;
use crate::{Command, Error, Event, Mode, Result, ensure, fail};

/// Far more than programs queue up, and a few GiB of memory.
const MAX_UNFINISHED: usize = 1 << 22;

/// A host that submits this many commands between two reminders would lose more time to a worker's use of the same
/// locks and cache lines than the worker would gain. The worker comes when the burst ends, or gets too long.
const BURST: u64 = 64;
const LONGEST_BURST: usize = 8192;

/// How a command joins a queue.
#[derive(Clone, Copy)]
pub struct Submission<'a> {
    /// `CL_COMMAND_MARKER` and `CL_COMMAND_BARRIER` order an out-of-order queue as their names say.
    pub kind: cl_command_type,
    pub wait_list: &'a [Arc<Event>],
    /// Whether to return only when the command has ended.
    pub blocking: bool,
    /// Whether the application gets the event.
    pub observed: bool,
}

#[derive(Default)]
pub(super) struct State {
    unfinished: Unfinished,
    /// The next command's sequence number.
    submitted: u64,
    submitted_at_reminder: u64,
    /// The last command that all later ones wait for.
    barrier: Option<u64>,
    /// The last command that waits for all earlier ones.
    join: u64,
    ready: VecDeque<Arc<Event>>,
    /// The first failure of a command that no blocking call has returned yet.
    fault: Option<Error>,
}

impl State {
    /// Adds `event` after the commands that the queue's order puts before it.
    fn append(&mut self, event: &Arc<Event>, joins: bool, bars: bool) {
        if joins {
            self.unfinished.since(self.join).for_each(|earlier| event.depend_on(earlier, Edge::Order));
            self.join = event.sequence();
        } else if let Some(barrier) = self.barrier.and_then(|sequence| self.unfinished.get(sequence)) {
            event.depend_on(barrier, Edge::Order);
        }
        if bars {
            self.barrier = Some(event.sequence());
        }
        self.unfinished.push(event.clone());
        self.submitted += 1;
    }
}

impl Queue {
    /// Adds a command. A blocking submission also returns the failure of an earlier command.
    pub fn submit(self: &Arc<Self>, submission: Submission, command: Box<dyn Command>) -> Result<Arc<Event>> {
        let Submission { kind, wait_list, blocking, observed } = submission;
        self.check_process()?;
        wait_list.iter().try_for_each(|earlier| earlier.check_process())?;
        let mode = match command.mode(&self.device) {
            Mode::Synchronising if blocking => Mode::Streamed,
            Mode::Synchronising => Mode::Long,
            mode => mode,
        };
        let streamed = mode == Mode::Streamed && self.has_streams();
        let in_order = self.is_in_order();
        let joins = in_order || matches!(kind, CL_COMMAND_MARKER | CL_COMMAND_BARRIER) && wait_list.is_empty();

        let mut state = self.state.lock();
        let others = state.unfinished.count();
        ensure!(others < MAX_UNFINISHED, CL_OUT_OF_RESOURCES, "the command queue has {others} unfinished commands");
        let event = Event::for_command(self.clone(), kind, state.submitted, streamed, observed || blocking, command);
        state.append(&event, joins, in_order || kind == CL_COMMAND_BARRIER);
        wait_list.iter().for_each(|earlier| event.depend_on(earlier, Edge::Wait));
        let ready = event.unblock();
        let run_here = ready && (streamed || blocking && self.device.team().admits_caller());
        if ready && !run_here {
            state.ready.push_back(event.clone());
        }
        let has_work = !state.ready.is_empty();
        drop(state);

        let not_issued = wait_list.iter().filter(|earlier| !earlier.has_ended() && earlier.position().is_none());
        not_issued
            .filter_map(|earlier| earlier.queue())
            .filter(|queue| !Arc::ptr_eq(queue, self))
            .for_each(Self::flush);
        if run_here {
            event.run(self, false);
        } else if has_work && !blocking {
            // A lone command is mostly awaited next, and a worker that came for it would only get in the host's way.
            if mode == Mode::Long && ready && others > 0 { self.call_worker() } else { self.watch() }
        }
        if blocking {
            let waited = event.wait();
            self.take_fault().and(waited)?;
        }
        Ok(event)
    }

    /// Makes sure that every command gets run without another call from the host.
    pub fn flush(self: &Arc<Self>) {
        if self.check_process().is_err() {
            return;
        }
        self.call_worker_if_needed();
        self.streams.iter().for_each(Stream::flush);
    }

    /// The flush that comes with each release. The C++ bindings release a queue with every copy of it, often once for
    /// each launch, so only the last release disturbs the streams. They start what they hold in a moment anyway.
    pub fn flush_for_release(self: &Arc<Self>) {
        if self.header.references() == 1 {
            self.flush();
        } else if self.check_process().is_ok() {
            self.call_worker_if_needed();
        }
    }

    /// Blocks until every command submitted so far has ended, and returns the failure of one.
    pub fn finish(self: &Arc<Self>) -> Result<()> {
        self.drain()?.fault.take().map_or(Ok(()), Err)
    }

    /// Whether every command submitted so far has ended.
    pub fn is_idle(&self) -> bool {
        self.state.lock().unfinished.count() == 0
    }

    fn drain<'a>(self: &'a Arc<Self>) -> Result<MutexGuard<'a, State>> {
        self.check_process()?;
        let mut state = self.state.lock();
        // From the last backwards: once that has ended, the others mostly have.
        let mut sequence = state.submitted;
        while let Some(event) = state.unfinished.last_before(sequence).cloned() {
            drop(state);
            sequence = event.sequence();
            self.help_until(&event, true);
            event.sleep();
            drop(event);
            state = self.state.lock();
        }
        Ok(state)
    }

    /// Runs ready commands until `awaited` has ended or none is left to run.
    /// `all_earlier` says that the caller waits for every command before it too.
    pub(crate) fn help_until(self: &Arc<Self>, awaited: &Event, all_earlier: bool) {
        hand_over_all();
        let all_earlier = all_earlier || self.is_in_order();
        let admitted = self.device.team().admits_caller();
        let needed = |event: &mut Arc<Event>| {
            admitted && (event.sequence() == awaited.sequence() || all_earlier && event.sequence() < awaited.sequence())
        };
        loop {
            let mut state = self.state.lock();
            let Some(event) = state.ready.pop_front_if(needed) else {
                let more = !state.ready.is_empty();
                drop(state);
                if more {
                    self.call_worker();
                }
                break;
            };
            drop(state);
            event.run(self, true);
        }
        if self.has_streams() && !awaited.has_ended() {
            self.streams.iter().for_each(Stream::flush);
            let (index, fence) =
                awaited.position().map_or((0, None), |position| (position.stream, Some(position.fence)));
            self.stream(index).inspect(|stream| stream.help(fence, &|| awaited.has_ended()));
        }
    }

    pub(crate) fn make_ready(&self, event: Arc<Event>) {
        self.state.lock().ready.push_back(event);
    }

    pub(crate) fn call_worker(self: &Arc<Self>) {
        if !self.called.swap(true, Ordering::SeqCst) {
            self.device.team().post(Arc::downgrade(self) as Weak<dyn Task>);
        }
    }

    fn call_worker_if_needed(self: &Arc<Self>) {
        if !self.state.lock().ready.is_empty() {
            self.call_worker();
        }
    }

    /// Lets a forked child use a queue that was idle. Commands in flight went with the parent's threads.
    pub(crate) fn check_process(&self) -> Result<()> {
        let generation = pool::generation();
        if self.generation.load(Ordering::Acquire) == generation {
            return Ok(());
        }
        let idle = |state: &MutexGuard<State>| state.unfinished.since(0).all(|event| event.has_ended());
        let Some(mut state) = self.state.try_lock().filter(|state| !self.has_streams() && idle(state)) else {
            fail!(CL_OUT_OF_RESOURCES, "the command queue was in use when the process forked; create a new one");
        };
        state.unfinished = Unfinished::default();
        self.watched.store(false, Ordering::SeqCst);
        self.called.store(false, Ordering::SeqCst);
        self.generation.store(generation, Ordering::Release);
        Ok(())
    }

    /// Has a worker come in a moment, in case the host makes no blocking call.
    fn watch(self: &Arc<Self>) {
        if !self.watched.swap(true, Ordering::SeqCst) {
            pool::remind_later(Arc::downgrade(self) as Weak<dyn Task>);
        }
    }

    pub(crate) fn retire(&self, event: &Event) {
        self.state.lock().unfinished.remove(event.sequence());
    }

    /// Keeps a command's failure for the next blocking call, since a host that asks for no events would miss it.
    pub(crate) fn note_fault(&self, error: Error) {
        self.context.report("a command failed", &error);
        self.state.lock().fault.get_or_insert(error);
    }

    fn take_fault(&self) -> Result<()> {
        self.state.lock().fault.take().map_or(Ok(()), Err)
    }
}

impl Task for Queue {
    fn run(self: Arc<Self>) {
        self.called.store(false, Ordering::SeqCst);
        loop {
            let mut state = self.state.lock();
            let Some(event) = state.ready.pop_front() else { return };
            let more = !state.ready.is_empty();
            drop(state);
            if more {
                self.call_worker();
            }
            event.run(&self, true);
        }
    }

    fn remind(self: Arc<Self>) {
        self.watched.store(false, Ordering::SeqCst);
        let mut state = self.state.lock();
        let recent = state.submitted - state.submitted_at_reminder;
        state.submitted_at_reminder = state.submitted;
        let in_burst = recent >= BURST && state.unfinished.count() < LONGEST_BURST;
        drop(state);
        if in_burst { self.watch() } else { self.call_worker_if_needed() }
    }
}
