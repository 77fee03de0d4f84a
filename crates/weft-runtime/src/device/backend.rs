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

    /// A stream for a host queue, for a device that works apart from the host's threads.
    fn create_stream(&self) -> Result<Option<Box<dyn Stream>>> {
        Ok(None)
    }

    /// An on-device queue of `size` bytes.
    fn create_device_queue(&self, size: u32) -> Result<Box<dyn DeviceQueue>>;
}

/// Counts the fences of one [`Stream`] from 0.
pub type FenceNumber = u64;

/// A device's own in-order list of work. A host queue has one, or several if it is out of order.
///
/// For each command the runtime calls [`Self::wait_for`] for what it follows in other streams, [`Self::begin`] if it is
/// profiled, [`crate::Command::run`], and then [`Self::fence`].
pub trait Stream: Any + Send + Sync {
    /// Keeps later work from starting before `other`, a stream of the same [`Backend`], has passed `fence`, and later
    /// fences from being finished before that one is.
    fn wait_for(&self, other: &dyn Stream, fence: FenceNumber) -> Result<()>;

    /// Marks the start of a command whose times are wanted.
    fn begin(&self) {}

    /// Finishes `done` once all the work issued so far has ended, and not before the fences that precede it.
    ///
    /// That must happen without a further call, though it may happen sooner after [`Self::request`]. A thread that
    /// finishes fences runs callbacks, and so needs a [`crate::event::Duty`].
    fn fence(&self, done: Completion) -> FenceNumber;

    /// Starts any work that the stream has held back in order to combine it with more.
    fn flush(&self) {}

    /// The host has work to do when `fence` is finished, so that should not be put off.
    fn request(&self, _fence: FenceNumber) {}

    /// Lends the stream a host thread that waits until `done`, so that it can finish fences without a thread switch.
    /// `fence` is the one that it waits for, if that is in this stream. It may return at any time; the thread then sleeps.
    fn help(&self, _fence: Option<FenceNumber>, _done: &dyn Fn() -> bool) {}

    /// Whether every fence is known to be finished.
    fn is_idle(&self) -> bool;

    /// Blocks until all the work issued so far has ended.
    fn synchronize(&self) -> Result<()>;
}

/// The device's side of an on-device queue.
pub trait DeviceQueue: Any + Send + Sync {
    /// The value of a `queue_t` in kernels.
    fn handle(&self) -> u64;
}
