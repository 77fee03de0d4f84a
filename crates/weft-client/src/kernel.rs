//! Kernel arguments and launches.

use std::ptr::{null, null_mut};

use serde::{Deserialize, Serialize};

use crate::sys::*;
use crate::{Buffer, Event, Kernel, Mem, Plain, Queue, Sampler, Status, status};

/// Anything that can be a kernel's argument.
pub trait Arg {
    fn set(&self, kernel: &Kernel, index: cl_uint) -> Status;
}

/// A `local` argument of this many bytes.
pub struct Local(pub usize);

/// A pointer to shared virtual memory.
pub struct Svm<T>(pub *mut T);

impl<T: Plain> Arg for T {
    fn set(&self, kernel: &Kernel, index: cl_uint) -> Status {
        status!(clSetKernelArg(kernel.raw(), index, size_of::<T>(), std::ptr::from_ref(self).cast()))
    }
}

impl Arg for Local {
    fn set(&self, kernel: &Kernel, index: cl_uint) -> Status {
        status!(clSetKernelArg(kernel.raw(), index, self.0, null()))
    }
}

impl<T> Arg for Svm<T> {
    fn set(&self, kernel: &Kernel, index: cl_uint) -> Status {
        status!(clSetKernelArgSVMPointer(kernel.raw(), index, self.0.cast()))
    }
}

macro_rules! by_handle {
    ($(impl$(<$element:ident>)? for $type:ty;)*) => {$(
        impl$(<$element>)? Arg for $type {
            fn set(&self, kernel: &Kernel, index: cl_uint) -> Status {
                self.raw().set(kernel, index)
            }
        }
    )*};
}

by_handle! {
    impl<T> for Buffer<T>;
    impl for Mem;
    impl for Sampler;
    impl for Queue;
}

impl Kernel {
    #[track_caller]
    pub fn set_args(&self, args: &[&dyn Arg]) {
        for (index, arg) in (0..).zip(args) {
            assert_eq!(arg.set(self, index), Status(CL_SUCCESS), "setting argument {index}");
        }
    }
}

/// An ND-range. A number or an array of sizes converts to one with no offset and no local size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Range {
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
}

impl Range {
    pub fn new(global: impl Into<Vec<usize>>) -> Self {
        Self { global: global.into(), local: None, offset: None }
    }

    pub fn local(self, local: impl Into<Vec<usize>>) -> Self {
        Self { local: Some(local.into()), ..self }
    }

    pub fn offset(self, offset: impl Into<Vec<usize>>) -> Self {
        Self { offset: Some(offset.into()), ..self }
    }

    pub fn work_items(&self) -> usize {
        self.global.iter().product()
    }
}

impl From<usize> for Range {
    fn from(size: usize) -> Self {
        Self::new([size])
    }
}

impl<const N: usize> From<[usize; N]> for Range {
    fn from(sizes: [usize; N]) -> Self {
        Self::new(sizes)
    }
}

impl From<&Range> for Range {
    fn from(range: &Range) -> Self {
        range.clone()
    }
}

impl Queue {
    /// Enqueues a kernel with the arguments that it has.
    pub fn try_launch(&self, kernel: &Kernel, range: impl Into<Range>, after: &[&Event]) -> Result<Event, Status> {
        let range = range.into();
        let pointer = |sizes: &Option<Vec<usize>>| {
            sizes.as_ref().inspect(|sizes| assert_eq!(sizes.len(), range.global.len())).map_or(null(), Vec::as_ptr)
        };
        let after: Vec<_> = after.iter().map(|event| event.raw()).collect();
        let mut event = null_mut();
        let status = status!(clEnqueueNDRangeKernel(
            self.raw(),
            kernel.raw(),
            range.global.len() as cl_uint,
            pointer(&range.offset),
            range.global.as_ptr(),
            pointer(&range.local),
            after.len() as cl_uint,
            if after.is_empty() { null() } else { after.as_ptr() },
            &mut event,
        ));
        status.result().map(|()| Event::own(event))
    }

    #[track_caller]
    pub fn launch(&self, kernel: &Kernel, range: impl Into<Range>, after: &[&Event]) -> Event {
        self.try_launch(kernel, range, after).expect("clEnqueueNDRangeKernel")
    }
}
