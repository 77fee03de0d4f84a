//! The records that running kernels read. `weft-builtins/cl/include/weft.h` declares the same layouts in OpenCL C.

/// The alignment of the argument block, of local memory and of each `local` argument: that of `long16`.
pub const LOCAL_ALIGN: usize = 128;
/// The bytes on each side of a CPU's local memory that a kernel may read and write back: those of the longest vector access.
pub const LOCAL_MARGIN: usize = 8 << 10;

/// An NDRange. Dimensions past `work_dim` have size 1 and offset 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Range {
    pub work_dim: u64,
    pub global_offset: [u64; 3],
    pub global_size: [u64; 3],
    /// As enqueued: the last group of a dimension may be smaller.
    pub local_size: [u64; 3],
    pub num_groups: [u64; 3],
}

/// Device addresses that built-in functions need; zero where the kernel does not use them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Environment {
    /// The program's [`crate::program::Globals`].
    pub globals: u64,
    /// The launch's `printf` buffer.
    pub printf: u64,
    /// What `get_default_queue` returns.
    pub default_queue: u64,
    /// The device's own record of this launch, for device-side enqueue.
    pub parent: u64,
}

/// One launch on the CPU.
#[derive(Debug)]
#[repr(C)]
pub struct CpuLaunch {
    pub range: Range,
    pub environment: Environment,
    /// The argument block, aligned to [`LOCAL_ALIGN`]. Kernels only read it.
    pub args: *const u8,
}

/// What one worker lends to a CPU kernel. Both areas are aligned to [`LOCAL_ALIGN`] and need no initial contents.
#[derive(Debug)]
#[repr(C)]
pub struct CpuScratch {
    pub local: *mut u8,
    pub local_size: u64,
    /// Sized by [`crate::protocol::PrivateLayout::bytes`].
    pub private: *mut u8,
    pub private_size: u64,
}

/// Runs the groups `first..end`, counted with dimension 0 fastest.
///
/// The caller sets the floating-point mode.
pub type CpuEntry = unsafe extern "C" fn(launch: *const CpuLaunch, scratch: *const CpuScratch, first: u64, end: u64);

/// An image, as kernels see it.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct ImageDescriptor {
    /// The device address of level 0.
    pub data: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub array_size: u32,
    /// `cl_channel_order << 16 | cl_channel_type`.
    pub format: u32,
    pub mip_levels: u32,
    /// On a GPU, the handles of a 3D image's linear filters, by the low four bits of the sampler. They are set before
    /// the first launch that uses them.
    pub textures: [u64; SAMPLER_MODES],
}

/// Five ways of addressing, each without and with normalised coordinates.
pub const SAMPLER_MODES: usize = 10;
