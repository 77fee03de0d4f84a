//! `cl_khr_semaphore`.
//!
//! Signals and waits are paired in the order in which they are enqueued. Each pair shares a user event, so the command
//! graph does the waiting, and a signal that fails fails its wait.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::cl::*;
use crate::object::Header;
use crate::sync::Mutex;
use crate::{Command, Context, Device, Event, Execution, Mode, Queue, Result, command, ensure, object};

#[repr(C)]
pub struct Semaphore {
    header: Header,
    unpaired: Mutex<Unpaired>,
    /// The signals that have run, less the waits.
    signals: Arc<AtomicU64>,
    /// As the application gave them, terminators included.
    pub properties: Vec<cl_semaphore_properties_khr>,
    pub device: Arc<Device>,
    pub context: Arc<Context>,
}

object!(Semaphore, "semaphore", CL_INVALID_SEMAPHORE_KHR);

/// The events of enqueued signals that no wait has met yet, or the other way round.
#[derive(Default)]
struct Unpaired {
    events: VecDeque<Arc<Event>>,
    are_signals: bool,
}

impl Semaphore {
    pub fn new(context: Arc<Context>, device: Arc<Device>, properties: Vec<cl_semaphore_properties_khr>) -> Arc<Self> {
        let (unpaired, signals) = Default::default();
        Arc::new(Self { header: Header::new::<Self>(), unpaired, signals, properties, device, context })
    }

    pub fn is_signalled(&self) -> bool {
        self.signals.load(Ordering::Acquire) > 0
    }

    pub fn check_queue(&self, queue: &Queue) -> Result<()> {
        queue.context().check_same(&self.context, "a semaphore")?;
        ensure!(*queue.device() == self.device, CL_INVALID_COMMAND_QUEUE, "a semaphore is for another device");
        Ok(())
    }

    /// The command that signals `semaphores`. It must be submitted.
    pub fn signal(semaphores: &[Arc<Self>]) -> impl Command + use<> {
        Signal(semaphores.iter().map(|semaphore| (semaphore.pair(true), semaphore.signals.clone())).collect())
    }

    /// The command that waits for `semaphores`, and the events that it must be submitted after.
    pub fn wait(semaphores: &[Arc<Self>]) -> (impl Command + use<>, Vec<Arc<Event>>) {
        let counts: Vec<_> = semaphores.iter().map(|semaphore| semaphore.signals.clone()).collect();
        let consume = command::from_fn(Mode::Streamed, move |_| {
            counts.iter().for_each(|count| _ = count.fetch_sub(1, Ordering::AcqRel));
            Ok(())
        });
        (consume, semaphores.iter().map(|semaphore| semaphore.pair(false)).collect())
    }

    fn pair(&self, is_signal: bool) -> Arc<Event> {
        let mut unpaired = self.unpaired.lock();
        if unpaired.are_signals != is_signal
            && let Some(event) = unpaired.events.pop_front()
        {
            return event;
        }
        let event = Event::user(self.context.clone());
        unpaired.are_signals = is_signal;
        unpaired.events.push_back(event.clone());
        event
    }
}

struct Signal(Vec<(Arc<Event>, Arc<AtomicU64>)>);

impl Command for Signal {
    fn run(&self, _: &Execution) -> Result<()> {
        self.0.iter().try_for_each(|(event, count)| {
            count.fetch_add(1, Ordering::AcqRel);
            event.resolve(CL_COMPLETE)
        })
    }

    /// Not streamed: the commands before it must have ended, not only been issued.
    fn mode(&self, _: &Device) -> Mode {
        Mode::Long
    }
}

impl Drop for Signal {
    fn drop(&mut self) {
        for (event, _) in self.0.iter().filter(|(event, _)| !event.has_ended()) {
            let _ = event.resolve(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        }
    }
}
