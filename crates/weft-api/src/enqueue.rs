//! The arguments that every `clEnqueue*` shares.

use std::sync::Arc;

use smallvec::SmallVec;
use weft_runtime::cl::*;
use weft_runtime::queue::Submission;
use weft_runtime::{Command, Event, Queue, Result, ensure};

use crate::ffi::{Handle, In, Out};

pub type WaitList = In<Handle<Event>>;
pub type EventOut = Out<Handle<Event>>;

/// A host queue with a checked wait list, ready to take one command.
pub struct Enqueue {
    pub queue: Arc<Queue>,
    wait_list: SmallVec<[Arc<Event>; 2]>,
    event: EventOut,
    blocking: bool,
}

impl Enqueue {
    pub fn new(queue: Handle<Queue>, wait_count: cl_uint, wait_list: WaitList, event: EventOut) -> Result<Self> {
        Self::on(host_queue(queue)?, wait_count, wait_list, event)
    }

    pub fn on(queue: Arc<Queue>, wait_count: cl_uint, wait_list: WaitList, event: EventOut) -> Result<Self> {
        let mut events = SmallVec::new();
        for handle in wait_list.list(wait_count, "event_wait_list", CL_INVALID_EVENT_WAIT_LIST)? {
            let event = handle.get().map_err(|error| error.with_code(CL_INVALID_EVENT_WAIT_LIST))?;
            queue.context().check_same(event.context(), "an event of event_wait_list")?;
            events.push(event);
        }
        Ok(Self { queue, wait_list: events, event, blocking: false })
    }

    pub fn blocking(self, blocking: cl_bool) -> Self {
        Self { blocking: blocking != CL_FALSE, ..self }
    }

    /// Adds to the wait list.
    pub fn after(mut self, events: impl IntoIterator<Item = Arc<Event>>) -> Self {
        self.wait_list.extend(events);
        self
    }

    /// Whether an event of the wait list has failed already.
    pub fn is_doomed(&self) -> bool {
        self.wait_list.iter().any(|event| event.status() < CL_COMPLETE)
    }

    /// Submits `command`, waits if the call blocks, and gives the application the event if it asked.
    pub fn submit(self, kind: cl_command_type, command: impl Command) -> Result<()> {
        self.submit_boxed(kind, Box::new(command))
    }

    pub fn submit_boxed(self, kind: cl_command_type, command: Box<dyn Command>) -> Result<()> {
        // These cannot pile up, and let a host that is short of memory fetch its results.
        if !self.blocking && kind != CL_COMMAND_UNMAP_MEM_OBJECT {
            crate::reserve::check()?;
        }
        let submission =
            Submission { kind, wait_list: &self.wait_list, blocking: self.blocking, observed: !self.event.is_null() };
        let event = self.queue.submit(submission, command)?;
        if !self.event.is_null() {
            self.event.write(Handle::give(event));
        }
        Ok(())
    }
}

/// The queue, unless it is an on-device one.
pub fn host_queue(queue: Handle<Queue>) -> Result<Arc<Queue>> {
    let queue = queue.get()?;
    ensure!(queue.on_device().is_none(), CL_INVALID_COMMAND_QUEUE, "the command queue is an on-device queue");
    Ok(queue)
}
