//! Handles that release their object when dropped.

use std::ffi::CString;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::{null, null_mut};

use crate::sys::*;
use crate::{Device, Plain, Status, call, create, info, status, try_create};

macro_rules! owned {
    ($($name:ident($raw:ty, $release:ident);)*) => {$(
        #[derive(Debug)]
        pub struct $name($raw);

        // SAFETY: the API may be called on any thread. Only setting a kernel's arguments must not race.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}

        impl $name {
            /// Takes over one reference to a valid object.
            pub fn own(handle: $raw) -> Self {
                assert!(!handle.is_null(), concat!("a null ", stringify!($raw)));
                Self(handle)
            }

            pub fn raw(&self) -> $raw {
                self.0
            }

            /// Gives up the reference without releasing it.
            pub fn into_raw(self) -> $raw {
                std::mem::ManuallyDrop::new(self).0
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                // After a failure, a release may wait for ever for work that will never finish.
                if !std::thread::panicking() {
                    call!($release(self.0));
                }
            }
        }
    )*};
}

owned! {
    Context(cl_context, clReleaseContext);
    Queue(cl_command_queue, clReleaseCommandQueue);
    Mem(cl_mem, clReleaseMemObject);
    Sampler(cl_sampler, clReleaseSampler);
    Program(cl_program, clReleaseProgram);
    Kernel(cl_kernel, clReleaseKernel);
    Event(cl_event, clReleaseEvent);
}

impl Context {
    pub fn new(devices: &[Device]) -> Self {
        let handles: Vec<_> = devices.iter().map(|device| device.raw()).collect();
        Self::own(create!(clCreateContext(null(), handles.len() as cl_uint, handles.as_ptr(), None, null_mut())))
    }

    /// A queue with the given `CL_QUEUE_PROPERTIES`, on the host or on the device.
    pub fn queue(&self, device: Device, properties: cl_command_queue_properties) -> Queue {
        Queue::own(if properties & CL_QUEUE_ON_DEVICE == 0 {
            create!(clCreateCommandQueue(self.0, device.raw(), properties))
        } else {
            let list = [CL_QUEUE_PROPERTIES.into(), properties, 0];
            create!(clCreateCommandQueueWithProperties(self.0, device.raw(), list.as_ptr()))
        })
    }

    pub fn user_event(&self) -> Event {
        Event::own(create!(clCreateUserEvent(self.0)))
    }

    /// A program that is not yet built.
    pub fn program(&self, source: impl AsRef<[u8]>) -> Program {
        let source = source.as_ref();
        Program::own(create!(clCreateProgramWithSource(self.0, 1, &mut source.as_ptr().cast(), &source.len())))
    }
}

impl Queue {
    pub fn finish(&self) {
        call!(clFinish(self.0));
    }
}

impl Event {
    /// The event that `enqueue` writes through its argument.
    pub fn of(enqueue: impl FnOnce(*mut cl_event)) -> Self {
        let mut handle = null_mut();
        enqueue(&mut handle);
        Self::own(handle)
    }

    pub fn wait(&self) {
        call!(clWaitForEvents(1, &self.0));
    }

    pub fn status(&self) -> cl_int {
        info!(cl_int, clGetEventInfo(self.0, CL_EVENT_COMMAND_EXECUTION_STATUS))
    }

    pub fn command_type(&self) -> cl_command_type {
        info!(cl_command_type, clGetEventInfo(self.0, CL_EVENT_COMMAND_TYPE))
    }

    /// Resolves a user event.
    pub fn set(&self, status: cl_int) {
        call!(clSetUserEventStatus(self.0, status));
    }
}

#[derive(Debug)]
pub struct BuildError {
    pub status: Status,
    pub log: String,
}

impl fmt::Display for BuildError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "clBuildProgram gave {}:\n{}", self.status, self.log)
    }
}

impl Program {
    pub fn build(&self, device: Device, options: &str) -> Result<(), BuildError> {
        let options = CString::new(options).expect("options without a NUL");
        let status = status!(clBuildProgram(self.0, 1, &device.raw(), options.as_ptr(), None, null_mut()));
        status.result().map_err(|status| BuildError { status, log: self.log(device) })
    }

    pub fn log(&self, device: Device) -> String {
        info!(String, clGetProgramBuildInfo(self.0, device.raw(), CL_PROGRAM_BUILD_LOG))
    }

    pub fn try_kernel(&self, name: &str) -> Result<Kernel, Status> {
        let name = CString::new(name).expect("a name without a NUL");
        try_create!(clCreateKernel(self.0, name.as_ptr())).map(Kernel::own)
    }

    #[track_caller]
    pub fn kernel(&self, name: &str) -> Kernel {
        self.try_kernel(name).unwrap_or_else(|status| panic!("creating the kernel {name} gave {status}"))
    }
}

/// A buffer that knows its elements.
#[derive(Debug)]
pub struct Buffer<T> {
    mem: Mem,
    length: usize,
    element: PhantomData<T>,
}

impl<T: Plain> Buffer<T> {
    pub fn from_mem(mem: Mem) -> Self {
        let length = info!(usize, clGetMemObjectInfo(mem.0, CL_MEM_SIZE)) / size_of::<T>();
        Self { mem, length, element: PhantomData }
    }

    pub fn length(&self) -> usize {
        self.length
    }
}

impl<T> Deref for Buffer<T> {
    type Target = Mem;

    fn deref(&self) -> &Mem {
        &self.mem
    }
}
