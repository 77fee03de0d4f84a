//! A loaded kernel, and launches of it.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use smallvec::SmallVec;

use super::api::{Handle, Outcome, call};
use super::{Current, Module, Stream};

const LOCAL_SIZE_BYTES: u32 = 3;
const NUM_REGS: u32 = 4;
const MAX_DYNAMIC_SHARED_SIZE: u32 = 8;

pub struct Kernel {
    pub(super) function: Handle,
    /// Where each parameter starts in a launch's values.
    offsets: Vec<usize>,
    _module: Module,
}

/// What each thread of a kernel takes.
pub struct Resources {
    pub registers: i32,
    /// Private arrays, spilled registers and the frames of calls.
    pub stack_bytes: i32,
}

impl Kernel {
    /// `offsets` says where each of the kernel's parameters will start in the values of a [`Launch`].
    pub fn new(current: &Current, module: Module, name: &str, offsets: Vec<usize>) -> Outcome<Arc<Self>> {
        Ok(Arc::new(Self { function: module.function(current, name)?, offsets, _module: module }))
    }

    pub fn allow_shared_memory(&self, current: &Current, bytes: u32) -> Outcome {
        // SAFETY: the function's module is loaded.
        unsafe { call!(current.api, cuFuncSetAttribute(self.function, MAX_DYNAMIC_SHARED_SIZE, bytes as i32)) }
    }

    pub fn resources(&self, current: &Current) -> Outcome<Resources> {
        let attribute = |name| {
            let mut value = 0;
            // SAFETY: the function's module is loaded, and `value` is live.
            unsafe { call!(current.api, cuFuncGetAttribute(&mut value, name, self.function)).map(|()| value) }
        };
        Ok(Resources { registers: attribute(NUM_REGS)?, stack_bytes: attribute(LOCAL_SIZE_BYTES)? })
    }

    /// Tells it from the other kernels that are loaded.
    pub fn id(&self) -> usize {
        self.function.0
    }
}

/// The shape of one driver launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub groups: [u32; 3],
    pub threads: [u32; 3],
    pub shared_memory: u32,
}

/// All that the driver needs to launch a kernel.
#[derive(Clone)]
pub struct Launch {
    pub(super) kernel: Arc<Kernel>,
    pub(super) grid: Grid,
    values: Vec<u8>,
}

impl Launch {
    /// # Safety
    /// Joined, `values` must hold each of the kernel's parameters at the offset that [`Kernel::new`] was given.
    pub unsafe fn new(kernel: &Arc<Kernel>, grid: Grid, values: &[&[u8]]) -> Self {
        Self { kernel: kernel.clone(), grid, values: values.concat() }
    }

    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    pub(super) fn parameters(&self) -> SmallVec<[*const c_void; 32]> {
        self.kernel.offsets.iter().map(|&offset| self.values[offset..].as_ptr().cast()).collect()
    }
}

impl PartialEq for Launch {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.kernel, &other.kernel) && self.grid == other.grid && self.values == other.values
    }
}

impl Stream {
    /// # Safety
    /// The kernel, and the memory that it touches, must live until the stream has passed it.
    pub unsafe fn launch(&self, current: &Current, launch: &Launch) -> Outcome {
        let Grid { groups: [gx, gy, gz], threads: [tx, ty, tz], shared_memory: shared } = launch.grid;
        let (function, parameters) = (launch.kernel.function, launch.parameters());
        let (stream, values) = (self.handle, parameters.as_ptr());
        // SAFETY: the caller's promise; the driver copies the values before it returns.
        unsafe {
            call!(current.api, cuLaunchKernel(function, gx, gy, gz, tx, ty, tz, shared, stream, values, ptr::null()))
        }
    }
}
