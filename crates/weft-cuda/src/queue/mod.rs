//! The CUDA stream behind each host queue.

mod clock;
mod fences;

use std::sync::Arc;

pub use clock::Clock;
use fences::Fences;
use weft_runtime::{Completion, Execution, Result, error};

use crate::driver::{Context, Current, Failure, Outcome, Stream};
use crate::wait;

pub struct GpuStream(Arc<Fences>);

impl GpuStream {
    pub fn new(context: Context, clock: Arc<Clock>) -> Outcome<Self> {
        Ok(Self(Arc::new(Fences::new(context, Stream::new(&context.enter()?)?, clock))))
    }

    pub fn of<'a>(execution: &'a Execution) -> Result<&'a Self> {
        execution.stream().ok_or_else(|| error!(CL_INVALID_COMMAND_QUEUE, "the queue is not a GPU's"))
    }

    /// Lets `work` add to the stream.
    pub fn issue(&self, work: impl FnOnce(&Current, &Stream) -> Outcome) -> Outcome {
        let result = work(&self.0.context.enter()?, &self.0.stream);
        self.0.note_work();
        result
    }

    /// Copies to the card, in the stream's order. The driver takes its own copy of pageable memory before it returns.
    pub fn write<T: Copy>(&self, to: u64, values: &[T]) -> Result<()> {
        let (from, size) = (values.as_ptr() as u64, size_of_val(values));
        Ok(self.issue(|current, stream| {
            if current.is_pageable(to)? {
                return Err(Failure::new(format!("a kernel gave the address {to:#x}, which is not the card's")));
            }
            // SAFETY: the source is pageable, and the driver checks the size of a destination that it knows.
            unsafe { stream.copy(current, to, from, size) }
        })?)
    }
}

impl weft_runtime::device::Stream for GpuStream {
    fn begin(&self) {
        self.0.begin();
    }

    fn fence(&self, done: Completion) {
        self.0.add(done);
    }

    fn flush(&self) {
        self.0.hurry();
    }

    fn help(&self, done: &dyn Fn() -> bool) {
        self.0.help(done);
    }

    fn synchronize(&self) -> Result<()> {
        Ok(wait::until_idle(&self.0.context.enter()?, &self.0.stream)?)
    }
}
