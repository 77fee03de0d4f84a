//! What each kind of device implements. Arguments have been checked; errors are those no caller could foresee.

use std::any::Any;
use std::sync::Arc;

use super::DeviceInfo;
use crate::memory::DeviceMemory;
use crate::program::DeviceCode;
use crate::{Completion, Result};

pub trait Backend: Any + Send + Sync {
    /// Launches call this, so it should be a field or a `OnceLock`.
    fn info(&self) -> &DeviceInfo;

    /// Called for each new context: the place for slow initialisation.
    fn open(&self) -> Result<()> {
        Ok(())
    }

    /// `None` for a device that works in the host's memory.
    fn memory(&self) -> Option<&Arc<dyn DeviceMemory>> {
        None
    }

    fn code(&self) -> &dyn DeviceCode;

    /// The stream of a new host queue, for a device that works apart from the host's threads.
    fn create_stream(&self) -> Result<Option<Box<dyn Stream>>> {
        Ok(None)
    }

    /// An on-device queue of `size` bytes.
    fn create_device_queue(&self, size: u32) -> Result<Box<dyn DeviceQueue>>;
}

/// A device's own in-order list of work, behind one host queue.
///
/// For each command of that queue the runtime calls [`Self::begin`] if it is profiled, then
/// [`crate::Command::run`], then [`Self::fence`].
pub trait Stream: Any + Send + Sync {
    /// Marks the start of a command whose times are wanted.
    fn begin(&self) {}

    /// Finishes `done` once all the work issued so far has ended, and not before the fences that precede it.
    ///
    /// That must happen without a further call, though it may happen sooner after [`Self::flush`].
    fn fence(&self, done: Completion);

    /// The host will not block, but wants results soon.
    fn flush(&self) {}

    /// Lends the stream a host thread that waits until `done`, so that it can finish fences without a thread switch.
    /// It may return at any time; the thread then sleeps.
    fn help(&self, _done: &dyn Fn() -> bool) {}

    /// Blocks until all the work issued so far has ended.
    fn synchronize(&self) -> Result<()>;
}

/// The device's side of an on-device queue.
pub trait DeviceQueue: Any + Send + Sync {
    /// The value of a `queue_t` in kernels.
    fn handle(&self) -> u64;
}
