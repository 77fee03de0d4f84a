//! The functions of the CUDA driver API that Weft calls, and their errors.

use std::ffi::{CStr, c_char, c_void};
use std::fmt;

/// A context, stream, event, module, function, linker, graph, node or array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(pub usize);

/// One side of a `CUDA_MEMCPY3D`.
#[derive(Default)]
#[repr(C)]
pub struct CopySide {
    pub origin: [usize; 3],
    pub level: usize,
    pub memory_type: u32,
    pub host: u64,
    pub device: u64,
    pub array: usize,
    pub reserved: usize,
    pub pitch: usize,
    pub height: usize,
}

/// `CUDA_MEMCPY3D`.
#[repr(C)]
pub struct Copy3d {
    pub from: CopySide,
    pub to: CopySide,
    pub size: [usize; 3],
}

/// `CUDA_ARRAY3D_DESCRIPTOR`.
#[repr(C)]
pub struct ArrayShape {
    pub extent: [usize; 3],
    pub format: u32,
    pub channels: u32,
    pub flags: u32,
}

/// `CUDA_RESOURCE_DESC`, for an array.
#[repr(C)]
pub struct Resource {
    pub kind: u32,
    pub array: Handle,
    /// The rest of the union, and the flags.
    pub unused: [u64; 16],
}

/// `CUDA_TEXTURE_DESC`.
#[repr(C)]
pub struct Sampling {
    pub addressing: [u32; 3],
    pub filter: u32,
    pub flags: u32,
    /// Anisotropy, mipmaps, the border's colour and reserved words.
    pub unused: [u32; 21],
}

/// `CUDA_KERNEL_NODE_PARAMS_v2`.
#[repr(C)]
pub struct KernelNode {
    pub function: Handle,
    pub groups: [u32; 3],
    pub threads: [u32; 3],
    pub shared_memory: u32,
    pub parameters: *const *const c_void,
    /// `extra`, `kern` and `ctx`, which are other ways to say the same.
    pub unused: [usize; 3],
}

super::library! {
    Api = "libcuda.so.1" {
        cuInit(u32);
        cuGetErrorString(u32, *mut *const c_char);
        cuDeviceGetCount(*mut i32);
        cuDeviceGet(*mut i32, i32);
        cuDeviceGetUuid(*mut [u8; 16], i32);
        cuDeviceGetAttribute(*mut i32, u32, i32);
        cuDevicePrimaryCtxRetain(*mut Handle, i32);
        cuCtxPushCurrent_v2(Handle);
        cuCtxPopCurrent_v2(*mut Handle);
        cuThreadExchangeStreamCaptureMode(*mut u32);

        cuMemGetInfo_v2(*mut usize, *mut usize);
        cuMemAlloc_v2(*mut u64, usize);
        cuMemAllocManaged(*mut u64, usize, u32);
        cuMemFree_v2(u64);
        cuMemHostAlloc(*mut u64, usize, u32);
        cuMemFreeHost(u64);
        cuPointerGetAttributes(u32, *const u32, *const *mut u64, u64);
        cuMemcpyAsync(u64, u64, usize, Handle);
        cuMemcpy3DAsync_v2(*const Copy3d, Handle);
        cuMemsetD8Async(u64, u8, usize, Handle);
        cuMemPrefetchAsync(u64, usize, i32, Handle);

        cuArray3DCreate_v2(*mut Handle, *const ArrayShape);
        cuArrayDestroy(Handle);
        cuTexObjectCreate(*mut u64, *const Resource, *const Sampling, *const c_void);
        cuTexObjectDestroy(u64);

        cuStreamCreate(*mut Handle, u32);
        cuStreamDestroy_v2(Handle);
        cuStreamQuery(Handle);
        cuStreamWaitEvent(Handle, Handle, u32);
        cuEventCreate(*mut Handle, u32);
        cuEventDestroy_v2(Handle);
        cuEventRecord(Handle, Handle);
        cuEventQuery(Handle);
        cuEventSynchronize(Handle);
        cuEventElapsedTime(*mut f32, Handle, Handle);

        cuLinkCreate_v2(u32, *mut u32, *mut usize, *mut Handle);
        cuLinkAddData_v2(Handle, u32, *const c_char, usize, *const c_char, u32, *mut u32, *mut usize);
        cuLinkComplete(Handle, *mut *const u8, *mut usize);
        cuLinkDestroy(Handle);
        cuModuleLoadData(*mut Handle, *const u8);
        cuModuleUnload(Handle);
        cuModuleGetFunction(*mut Handle, Handle, *const c_char);
        cuFuncGetAttribute(*mut i32, u32, Handle);
        cuFuncSetAttribute(Handle, u32, i32);
        cuLaunchKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *const *const c_void, *const *const c_void);

        cuGraphCreate(*mut Handle, u32);
        cuGraphDestroy(Handle);
        cuGraphAddKernelNode_v2(*mut Handle, Handle, *const Handle, usize, *const KernelNode);
        cuGraphInstantiateWithFlags(*mut Handle, Handle, u64);
        cuGraphExecDestroy(Handle);
        cuGraphExecKernelNodeSetParams_v2(Handle, Handle, *const KernelNode);
        cuGraphLaunch(Handle, Handle);
    }
}

const OUT_OF_MEMORY: u32 = 2;
const NOT_READY: u32 = 600;

pub type Outcome<T = ()> = Result<T, Failure>;

/// Why the driver did not do as asked.
#[derive(Clone, Debug)]
pub struct Failure {
    pub out_of_memory: bool,
    reason: String,
}

impl Failure {
    pub fn new(reason: impl Into<String>) -> Self {
        Self { out_of_memory: false, reason: reason.into() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.reason)
    }
}

impl Api {
    pub fn check(&self, function: &str, status: u32) -> Outcome {
        if status == 0 { Ok(()) } else { Err(self.failure(function, status)) }
    }

    /// Reads the status of a query: whether the work is done.
    pub fn check_ready(&self, function: &str, status: u32) -> Outcome<bool> {
        if status == NOT_READY { Ok(false) } else { self.check(function, status).map(|()| true) }
    }

    #[cold]
    fn failure(&self, function: &str, status: u32) -> Failure {
        let mut text = std::ptr::null();
        // SAFETY: the driver stores a static string, or null for a code that it does not know.
        let text = unsafe {
            (self.cuGetErrorString)(status, &mut text);
            if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
        };
        let reason = format!("{} (CUDA error {status} in {function})", text.to_string_lossy());
        Failure { out_of_memory: status == OUT_OF_MEMORY, reason }
    }
}

/// Calls a driver function and checks its status. The caller provides the `unsafe` block.
macro_rules! call {
    ($api:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $api.check(stringify!($name), ($api.$name)($($argument),*))
    };
}
pub(super) use call;
