//! The CUDA streams behind host queues.

mod batch;
mod clock;
mod fences;

use std::any::Any;
use std::sync::Arc;

pub use clock::Clock;
use fences::Fences;
use weft_runtime::device::{self, FenceNumber};
use weft_runtime::{Completion, Execution, Result, error};

use crate::driver::{Context, Current, Failure, Launch, Outcome, Reach, Stream};
use crate::uploads::Uploads;

pub struct GpuStream(Arc<Fences>);

impl GpuStream {
    pub fn new(context: Context, clock: Arc<Clock>, uploads: Arc<Uploads>) -> Outcome<Self> {
        Ok(Self(Arc::new(Fences::new(context, clock, uploads)?)))
    }

    pub fn of<'a>(execution: &'a Execution) -> Result<&'a Self> {
        execution.stream().ok_or_else(|| error!(CL_INVALID_COMMAND_QUEUE, "the queue is not a GPU's"))
    }

    /// Lets `work` add to the stream.
    pub fn issue(&self, work: impl FnOnce(&Current, &Stream) -> Outcome) -> Outcome {
        self.0.issue(work)
    }

    /// # Safety
    /// As for [`Stream::launch`].
    pub unsafe fn launch(&self, launch: Launch) -> Outcome {
        // SAFETY: the caller's promise.
        unsafe { self.0.launch(launch) }
    }

    /// Copies to the card, in the stream's order. The driver takes its own copy of pageable memory before it returns.
    ///
    /// # Safety
    /// If the card reaches `to`, that must have room for `values` until the stream has passed the copy.
    pub unsafe fn write<T: Copy>(&self, to: u64, values: &[T]) -> Result<()> {
        let (from, size) = (values.as_ptr() as u64, size_of_val(values));
        Ok(self.issue(|current, stream| {
            if current.reach(to)? == Reach::None {
                return Err(Failure::new(format!("a kernel gave the address {to:#x}, which is not the card's")));
            }
            // SAFETY: the caller's promise, and the source is pageable.
            unsafe { stream.copy(current, to, from, size) }
        })?)
    }
}

impl device::Stream for GpuStream {
    fn wait_for(&self, other: &dyn device::Stream, fence: FenceNumber) -> Result<()> {
        let other: &Self = (other as &dyn Any).downcast_ref().expect("both streams are of one backend");
        Ok(self.0.wait_for(&other.0, fence)?)
    }

    fn begin(&self) {
        self.0.begin();
    }

    fn fence(&self, done: Completion) -> FenceNumber {
        self.0.add(done)
    }

    fn flush(&self) {
        self.0.flush();
    }

    fn request(&self, fence: FenceNumber) {
        self.0.request(fence);
    }

    fn help(&self, fence: Option<FenceNumber>, done: &dyn Fn() -> bool) {
        self.0.help(fence, done);
    }

    fn is_idle(&self) -> bool {
        self.0.is_idle()
    }

    fn synchronize(&self) -> Result<()> {
        Ok(self.0.synchronize()?)
    }
}
