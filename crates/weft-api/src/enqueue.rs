//! The arguments that every `clEnqueue*` shares.

use std::sync::Arc;

use smallvec::SmallVec;
use weft_runtime::cl::*;
use weft_runtime::memory::UsesMemory;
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
        self.add_to_queue(kind, Box::new(command)).map(drop)
    }

    /// The same for a command that a blocking free of shared memory may have to wait for.
    pub fn submit_on_memory(self, kind: cl_command_type, command: Box<impl UsesMemory>) -> Result<()> {
        let context = self.queue.context();
        let Some(used) = context.shared_memory.use_by(&*command) else {
            return self.add_to_queue(kind, command).map(drop);
        };
        if !self.blocking {
            return self.add_to_queue(kind, command).map(|event| context.shared_memory.note_user(&used, &event));
        }
        // The command's own event comes only when it has ended, too late for a free in another thread.
        let stand_in = Event::user(context.clone());
        context.shared_memory.note_user(&used, &stand_in);
        let submitted = self.add_to_queue(kind, command);
        submitted.and(stand_in.resolve(CL_COMPLETE))
    }

    fn add_to_queue(&self, kind: cl_command_type, command: Box<dyn Command>) -> Result<Arc<Event>> {
        // A host that is short of memory may still fetch its results, and give back what it has.
        let gives_back = matches!(kind, CL_COMMAND_UNMAP_MEM_OBJECT | CL_COMMAND_SVM_UNMAP | CL_COMMAND_SVM_FREE);
        if !self.blocking && !gives_back {
            crate::reserve::check()?;
        }
        let submission =
            Submission { kind, wait_list: &self.wait_list, blocking: self.blocking, observed: !self.event.is_null() };
        let event = self.queue.submit(submission, command)?;
        if !self.event.is_null() {
            self.event.write(Handle::give(event.clone()));
        }
        Ok(event)
    }
}

/// The queue, unless it is an on-device one.
pub fn host_queue(queue: Handle<Queue>) -> Result<Arc<Queue>> {
    let queue = queue.get()?;
    ensure!(queue.on_device().is_none(), CL_INVALID_COMMAND_QUEUE, "the command queue is an on-device queue");
    Ok(queue)
}
