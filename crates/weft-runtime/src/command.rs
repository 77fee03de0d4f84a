//! The work behind an event, and what it may use while it runs.

use std::any::Any;
use std::sync::Arc;

use crate::device::Stream;
use crate::trace::SpanId;
use crate::{Device, Event, Queue, Result, error};

/// Work for a queue. It is dropped just before its event ends, so it should own the objects that it uses.
///
/// `run` takes `&self` so that a command buffer can run it again and again, inside its own `run`.
pub trait Command: Send + Sync + 'static {
    /// Does the work, or starts it. The event ends once this has returned, the queue's stream (if any) has caught
    /// up, and every [`Execution::defer`] has been finished.
    fn run(&self, execution: &Execution) -> Result<()>;

    /// Asked once, on submission to a queue of `device`.
    fn mode(&self, _device: &Device) -> Mode {
        Mode::Long
    }

    /// What profiles call it in place of its command type: a kernel's name.
    fn label(&self) -> Option<&str> {
        None
    }

    /// The bytes that it moves, for profiles.
    fn bytes(&self) -> u64 {
        0
    }
}

/// How a command is best scheduled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Likely cheaper than waking a thread. It is left a moment for the host to run in its next blocking call.
    Brief,
    /// Goes to a worker at once if it can overlap others of its queue, and is otherwise treated as `Brief`.
    Long,
    /// Only adds work to the queue's [`Stream`]. It runs on the submitting thread if it can, and as soon as the
    /// streamed commands that it waits for were issued, in any queue of the device.
    /// On a queue without a stream it counts as `Brief`.
    Streamed,
    /// Waits for the queue's [`Stream`] itself. It counts as `Streamed` in a call that blocks anyway, or else as `Long`.
    Synchronising,
}

/// A closure as a [`Command`].
pub fn from_fn(mode: Mode, run: impl Fn(&Execution) -> Result<()> + Send + Sync + 'static) -> impl Command {
    struct FromFn<F>(Mode, F);
    impl<F: Fn(&Execution) -> Result<()> + Send + Sync + 'static> Command for FromFn<F> {
        fn run(&self, execution: &Execution) -> Result<()> {
            self.1(execution)
        }

        fn mode(&self, _: &Device) -> Mode {
            self.0
        }
    }
    FromFn(mode, run)
}

/// A command that only takes a place in the order.
pub fn nothing() -> impl Command {
    from_fn(Mode::Streamed, |_| Ok(()))
}

/// One run of a command.
pub struct Execution<'a> {
    pub(crate) event: &'a Arc<Event>,
    pub(crate) queue: &'a Arc<Queue>,
    pub(crate) stream: Option<&'a dyn Stream>,
}

impl Execution<'_> {
    pub fn queue(&self) -> &Arc<Queue> {
        self.queue
    }

    pub fn device(&self) -> &Arc<Device> {
        self.queue.device()
    }

    /// The command's stream, if it is an `S`.
    pub fn stream<S: Stream>(&self) -> Option<&S> {
        (self.stream? as &dyn Any).downcast_ref()
    }

    /// Whether the device works apart from the host's threads, so that the work may outlast [`Command::run`].
    pub fn is_on_stream(&self) -> bool {
        self.stream.is_some()
    }

    /// Blocks until the work that the command has issued so far has ended.
    pub fn synchronize(&self) -> Result<()> {
        self.stream.map_or(Ok(()), Stream::synchronize)
    }

    /// Keeps the event running until the result is finished.
    pub fn defer(&self) -> Completion {
        self.event.hold();
        Completion(Some(self.event.clone()))
    }

    /// Runs `epilogue` after all the command's work has ended well, and before its event does.
    /// If the work fails, it is only dropped.
    pub fn then(&self, epilogue: impl FnOnce() -> Result<()> + Send + 'static) {
        self.event.add_epilogue(Box::new(epilogue));
    }

    /// What a trace calls this command, if one is being recorded.
    pub fn span(&self) -> Option<SpanId> {
        self.event.span()
    }

    /// Notes that the kernel itself has ended, though its children have not.
    pub fn mark_end(&self) {
        self.event.mark_end();
    }
}

/// A part of a command that ends later. Dropping it unfinished fails the command, so nothing can hang on it.
pub struct Completion(Option<Arc<Event>>);

impl Completion {
    /// May run the application's callbacks: hold no lock.
    pub fn finish(mut self, result: Result<()>) {
        if let Some(event) = self.0.take() {
            event.release_hold(result, None);
        }
    }

    /// Whether the command's times are wanted.
    pub fn is_profiled(&self) -> bool {
        self.0.as_ref().is_some_and(|event| event.is_timed())
    }

    /// Whether the application got the event, or blocks on it, and someone may still wait for this command alone.
    pub fn is_observed(&self) -> bool {
        /// The queue's reference, and this one.
        const UNOBSERVED_REFERENCES: usize = 2;
        self.0.as_ref().is_some_and(|event| event.is_observed() && Arc::strong_count(event) > UNOBSERVED_REFERENCES)
    }

    /// Replaces the host's measure of the command with the device's, on the scale of [`crate::clock::now`].
    pub fn set_times(&self, start: u64, end: u64) {
        if let Some(event) = &self.0 {
            event.set_times(start, end);
        }
    }
}

impl Drop for Completion {
    fn drop(&mut self) {
        if let Some(event) = self.0.take() {
            event.release_hold(Err(error!(CL_OUT_OF_RESOURCES, "the device abandoned the command")), None);
        }
    }
}
