//! One device with a context and a queue: enough for most programs.

use std::ptr::{null, null_mut};

use crate::sys::*;
use crate::{Arg, Buffer, BuildError, Context, Device, Kernel, Mem, Plain, Platform, Program, Queue, Range};
use crate::{call, create, info};

pub struct Cl {
    /// In order, without profiling.
    pub queue: Queue,
    pub context: Context,
    pub device: Device,
    pub platform: Platform,
    /// Sees the source and options of every program that [`Cl::try_build`] has built.
    pub on_build: fn(&str, &str),
}

impl Cl {
    pub fn new(device: Device) -> Self {
        let context = Context::new(&[device]);
        Self { queue: context.queue(device, 0), context, device, platform: device.platform(), on_build: |_, _| () }
    }

    /// A read-write buffer that holds a copy of `values`.
    pub fn buffer<T: Plain>(&self, values: &[T]) -> Buffer<T> {
        let (flags, from) = (CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, values.as_ptr().cast_mut().cast());
        Buffer::from_mem(Mem::own(create!(clCreateBuffer(self.context.raw(), flags, size_of_val(values), from))))
    }

    pub fn zeroed<T: Plain>(&self, length: usize) -> Buffer<T> {
        self.buffer(&vec![T::zeroed(); length])
    }

    pub fn read<T: Plain>(&self, buffer: &Buffer<T>) -> Vec<T> {
        let mut values = vec![T::zeroed(); buffer.length()];
        let (size, to) = (size_of_val(values.as_slice()), values.as_mut_ptr().cast());
        call!(clEnqueueReadBuffer(self.queue.raw(), buffer.raw(), CL_TRUE, 0, size, to, 0, null(), null_mut()));
        values
    }

    pub fn write<T: Plain>(&self, buffer: &Buffer<T>, values: &[T]) {
        let (size, from) = (size_of_val(values), values.as_ptr().cast());
        call!(clEnqueueWriteBuffer(self.queue.raw(), buffer.raw(), CL_TRUE, 0, size, from, 0, null(), null_mut()));
    }

    /// The option that selects the device's newest OpenCL C.
    pub fn newest_standard(&self) -> &'static str {
        match self.device.version() {
            300.. => "-cl-std=CL3.0",
            200.. => "-cl-std=CL2.0",
            _ => "",
        }
    }

    pub fn try_build(&self, source: &str, options: &str) -> Result<Program, BuildError> {
        let program = self.context.program(source);
        program.build(self.device, options)?;
        (self.on_build)(source, options);
        Ok(program)
    }

    #[track_caller]
    pub fn build(&self, source: &str, options: &str) -> Program {
        self.try_build(source, options).unwrap_or_else(|error| panic!("{error}\n{source}"))
    }

    /// The only kernel of `source`, built as the device's newest OpenCL C.
    #[track_caller]
    pub fn kernel(&self, source: &str) -> Kernel {
        let program = self.build(source, self.newest_standard());
        program.kernel(&info!(String, clGetProgramInfo(program.raw(), CL_PROGRAM_KERNEL_NAMES)))
    }

    /// Sets the arguments, launches the kernel and waits for it.
    #[track_caller]
    pub fn run(&self, kernel: &Kernel, range: impl Into<Range>, args: &[&dyn Arg]) {
        kernel.set_args(args);
        self.queue.launch(kernel, range, &[]).wait();
    }

    /// Creates the default on-device queue, which `get_default_queue()` returns.
    pub fn default_device_queue(&self) -> Queue {
        let properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
        self.context.queue(self.device, properties)
    }
}
