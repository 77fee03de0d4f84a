//! A context: the devices that share objects, and who hears of errors.

use std::sync::{Arc, Weak};

use crate::cl::{CL_COMMAND_MARKER, cl_context_properties};
use crate::memory::{PublicBuffers, SharedMemory};
use crate::object::{Destructors, Header, WeakList};
use crate::queue::Submission;
use crate::sync::Mutex;
use crate::{Device, Error, Event, Mode, Queue, Result, command, ensure, error, object};

/// The application's error callback.
pub type Notify = Box<dyn Fn(&str) + Send + Sync>;

#[repr(C)]
pub struct Context {
    header: Header,
    pub shared_memory: SharedMemory,
    pub public_buffers: PublicBuffers,
    devices: Vec<Arc<Device>>,
    /// As the application gave them, terminator included.
    properties: Vec<cl_context_properties>,
    notify: Option<Notify>,
    /// One for each device.
    default_queues: Mutex<Vec<Weak<Queue>>>,
    pub(crate) queues: WeakList<Queue>,
    pub destructors: Destructors,
}

object!(Context, "context", CL_INVALID_CONTEXT);

impl Context {
    /// Devices that are listed twice count once.
    pub fn new(
        listed: &[Arc<Device>],
        properties: Vec<cl_context_properties>,
        notify: Option<Notify>,
    ) -> Result<Arc<Self>> {
        let mut devices = Vec::new();
        for device in listed {
            if !devices.contains(device) {
                device.backend().open()?;
                devices.push(device.clone());
            }
        }
        Ok(Arc::new(Self {
            header: Header::new::<Self>(),
            shared_memory: SharedMemory::default(),
            public_buffers: PublicBuffers::default(),
            default_queues: Mutex::new(devices.iter().map(|_| Weak::new()).collect()),
            queues: WeakList::default(),
            devices,
            properties,
            notify,
            destructors: Destructors::default(),
        }))
    }

    pub fn devices(&self) -> &[Arc<Device>] {
        &self.devices
    }

    pub fn properties(&self) -> &[cl_context_properties] {
        &self.properties
    }

    /// The device's place in [`Self::devices`].
    pub fn index_of(&self, device: &Device) -> Result<usize> {
        let index = self.devices.iter().position(|member| **member == *device);
        index.ok_or_else(|| error!(CL_INVALID_DEVICE, "the device does not belong to the context"))
    }

    /// Refuses an object, called `what`, whose context is `other` and not this one.
    pub fn check_same(&self, other: &Context, what: &str) -> Result<()> {
        ensure!(std::ptr::eq(self, other), CL_INVALID_CONTEXT, "{what} belongs to another context");
        Ok(())
    }

    /// The on-device queue that `get_default_queue` returns on `device`.
    pub fn default_device_queue(&self, device: &Device) -> Option<Arc<Queue>> {
        self.default_queues.lock()[self.index_of(device).ok()?].upgrade()
    }

    pub(crate) fn default_queues(&self) -> &Mutex<Vec<Weak<Queue>>> {
        &self.default_queues
    }

    /// `clMemBlockingFreeINTEL`. A failure of a command that it waits for is still that command's queue's to report.
    pub fn free_shared_when_unused(&self, address: usize) -> Result<()> {
        let _ = Event::wait_for_all(&self.shared_memory.users_of(address));
        let Some(memory) = self.shared_memory.remove(address)?.map(Arc::new) else { return Ok(()) };
        // A kernel on the CPU can follow a pointer that nobody declared. It may never end, so it is not waited for,
        // but the bytes stay until it has.
        for queue in self.queues.living().iter().filter(|queue| !queue.is_idle()) {
            let memory = memory.clone();
            let keep = command::from_fn(Mode::Streamed, move |_| {
                let _kept = &memory;
                Ok(())
            });
            let marker = Submission { kind: CL_COMMAND_MARKER, wait_list: &[], blocking: false, observed: false };
            let _ = queue.submit(marker, Box::new(keep));
        }
        Ok(())
    }

    /// Tells the application's callback, and the log, that `place` met an error.
    pub fn report(&self, place: &str, error: &Error) {
        let message = format!("{place}: {error}");
        crate::error::log(&message);
        if let Some(notify) = &self.notify {
            notify(&message);
        }
    }
}
