//! The facts that differ between devices. `clGetDeviceInfo` adds those that do not.

use crate::cl::*;

/// Packs a version as `CL_MAKE_VERSION` does.
pub const fn version(major: u32, minor: u32, patch: u32) -> cl_version {
    major << 22 | minor << 12 | patch
}

/// An extension or a feature, with its version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Named {
    pub name: &'static str,
    pub version: cl_version,
}

/// Sizes are in bytes. A capability of zero means that the feature is absent.
#[derive(Clone, Debug, Default)]
pub struct DeviceInfo {
    /// What the hardware is: `CL_DEVICE_TYPE_CPU` or `CL_DEVICE_TYPE_GPU`.
    pub kind: cl_device_type,
    pub name: String,
    pub vendor: String,
    pub vendor_id: u32,
    pub uuid: [u8; 16],
    pub extensions: Vec<Named>,
    /// The `__opencl_c_*` features.
    pub features: Vec<Named>,

    pub compute_units: u32,
    pub clock_mhz: u32,
    /// Whether the compute units are the pool's workers, which sub-devices can share out.
    pub partitionable: bool,
    pub native_kernels: bool,
    pub max_work_group_size: usize,
    pub max_work_item_sizes: [usize; 3],
    pub preferred_work_group_multiple: usize,
    pub max_sub_groups: u32,
    pub sub_group_sizes: Vec<usize>,
    pub independent_forward_progress: bool,
    /// The width of a SIMD register, or 0 where each work-item is scalar.
    pub vector_bytes: u32,
    pub half_config: cl_device_fp_config,
    pub single_config: cl_device_fp_config,
    pub double_config: cl_device_fp_config,
    pub atomic_memory: cl_device_atomic_capabilities,
    pub atomic_fence: cl_device_atomic_capabilities,

    pub global_memory: u64,
    pub max_allocation: u64,
    /// For a device that works in the host's memory: how much of that the process can have.
    pub host_memory_limit: Option<u64>,
    pub cache_size: u64,
    pub cache_line: u32,
    pub local_memory: u64,
    pub dedicated_local_memory: bool,
    pub max_constant_buffer: u64,
    pub max_constant_args: u32,
    pub max_global_variable: usize,
    pub max_parameter_size: usize,
    /// What buffers and the origins of sub-buffers are aligned to.
    pub base_alignment: u32,
    pub error_correction: bool,
    pub host_unified_memory: bool,
    pub svm: cl_device_svm_capabilities,
    pub usm: UsmCapabilities,
    pub images: ImageLimits,
    pub max_pipe_args: u32,
    pub max_pipe_reservations: u32,
    pub max_pipe_packet: u32,
    pub printf_buffer: usize,

    pub max_device_queues: u32,
    pub max_device_events: u32,
    pub preferred_device_queue_size: u32,
    pub max_device_queue_size: u32,
    pub timer_resolution: usize,

    /// The queries of extensions that only this device has, each with its answer.
    pub extension_queries: Vec<(cl_device_info, Vec<cl_uint>)>,
}

/// All zero without images.
#[derive(Clone, Debug, Default)]
pub struct ImageLimits {
    pub max_2d: usize,
    pub max_3d: usize,
    pub max_buffer_pixels: usize,
    pub max_array_size: usize,
    /// For each kind of access.
    pub max_args: u32,
    pub max_samplers: u32,
    /// In pixels, for images from buffers.
    pub pitch_alignment: u32,
    /// In pixels, for images from buffers.
    pub base_alignment: u32,
}

/// The access bits of `cl_intel_unified_shared_memory`, for each kind of allocation.
#[derive(Clone, Debug, Default)]
pub struct UsmCapabilities {
    pub host: cl_bitfield,
    pub device: cl_bitfield,
    pub shared: cl_bitfield,
    pub cross_device: cl_bitfield,
    pub system: cl_bitfield,
}

impl DeviceInfo {
    /// Whether the device has an extension or a feature.
    pub fn supports(&self, name: &str) -> bool {
        self.extensions.iter().chain(&self.features).any(|named| named.name == name)
    }
}
