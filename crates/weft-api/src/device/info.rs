//! `clGetDeviceInfo`.

use std::ffi::{CStr, c_char};
use std::sync::Arc;

use weft_runtime::cl::*;
use weft_runtime::device::{DeviceInfo, Named, version};
use weft_runtime::object::Object;
use weft_runtime::platform::{Platform, shown_type};
use weft_runtime::queue::SUPPORTED_PROPERTIES;
use weft_runtime::{Device, Result};

use super::spirv;
use crate::ffi::{Handle, InfoOut, Out};
use crate::platform::{self, joined};

// Of `cl_ext_float_atomics`, which `opencl-sys` lacks.
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;

const DRIVER_VERSION: &str = env!("CARGO_PKG_VERSION");
/// Applications keep binaries by the driver's version, and those of plain runs lack the lines that reports name.
const SANITIZER_VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+sanitize");

/// Neither PCI nor Khronos has given Weft a number.
const NO_VENDOR_ID: cl_uint = 0;

/// The query has no way to say "none"; this is the earliest date of the required form.
const NO_CONFORMANCE_SUBMISSION: &str = "v0000-01-01-00";

pub fn get_info(
    device: Handle<Device>,
    name: cl_device_info,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> Result<()> {
    let device = device.get()?;
    let info = device.info();
    if let Some((_, answer)) = info.extension_queries.iter().find(|(query, _)| *query == name) {
        return InfoOut { size, value, size_ret }.write(&answer.as_slice());
    }
    // Programs take a GPU of a processor's maker for that maker's graphics, and choose code that only suits those.
    let is_disguised = shown_type(info.kind) != info.kind;
    let has = |name| info.supports(name);
    let lanes = |bytes: u32| (info.vector_bytes / bytes).clamp(1, 16);
    let only_if = |present: bool, bits: cl_bitfield| if present { bits } else { 0 };
    let has_device_queues = info.max_device_queues > 0;
    info_table!(name, InfoOut { size, value, size_ret }, {
        // Identity.
        CL_DEVICE_TYPE: cl_device_type = shown_type(info.kind),
        CL_DEVICE_NAME: &str = &info.name,
        CL_DEVICE_VENDOR: &str = if is_disguised { platform::VENDOR } else { &info.vendor },
        CL_DEVICE_VENDOR_ID: cl_uint = if is_disguised { NO_VENDOR_ID } else { info.vendor_id },
        CL_DEVICE_PLATFORM: &Arc<Platform> = platform::platform(),
        CL_DEVICE_PROFILE: &str = platform::PROFILE,
        CL_DEVICE_VERSION: &str = platform::VERSION,
        CL_DEVICE_NUMERIC_VERSION: cl_version = platform::NUMERIC_VERSION,
        CL_DRIVER_VERSION: &str = if weft_runtime::settings::settings().sanitize { SANITIZER_VERSION } else { DRIVER_VERSION },
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: &str = NO_CONFORMANCE_SUBMISSION,
        CL_DEVICE_UUID: [u8; 16] = info.uuid,
        CL_DRIVER_UUID: &[u8] = &driver_uuid()[..16],
        CL_DEVICE_LUID_VALID: bool = false,
        CL_DEVICE_LUID: [u8; 8] = [0; 8],
        CL_DEVICE_NODE_MASK: cl_uint = 0,
        CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE: bool = true,
        CL_DEVICE_EXTENSIONS: String = joined(&info.extensions),
        CL_DEVICE_EXTENSIONS_WITH_VERSION: &[Named] = &info.extensions,

        // Languages.
        CL_DEVICE_OPENCL_C_VERSION: &str = if has_all_of_c_2(info) { "OpenCL C 3.1 Weft" } else { "OpenCL C 1.2 Weft" },
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR: cl_version =
            if has_all_of_c_2(info) { version(3, 1, 0) } else { version(1, 2, 0) },
        CL_DEVICE_OPENCL_C_ALL_VERSIONS: Vec<Named> = c_versions(info),
        CL_DEVICE_OPENCL_C_FEATURES: &[Named] = &info.features,
        CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT [has("cl_ext_cxx_for_opencl")]: cl_version = version(1, 0, 0),
        CL_DEVICE_IL_VERSION: String = spirv::versions_text(),
        CL_DEVICE_ILS_WITH_VERSION: Vec<Named> = spirv::versions(),
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS: Vec<*mut c_char> = pointers(spirv::INSTRUCTION_SETS),
        CL_DEVICE_SPIRV_EXTENSIONS: Vec<*mut c_char> = pointers(spirv::EXTENSIONS),
        CL_DEVICE_SPIRV_CAPABILITIES: Vec<cl_uint> = spirv::capabilities(),
        CL_DEVICE_BUILT_IN_KERNELS: &str = "",
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: &[Named] = &[],

        // Execution.
        CL_DEVICE_MAX_COMPUTE_UNITS: cl_uint = device.compute_units(),
        CL_DEVICE_MAX_CLOCK_FREQUENCY: cl_uint = info.clock_mhz,
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: cl_uint = 3,
        CL_DEVICE_MAX_WORK_GROUP_SIZES: [usize; 3] = info.max_work_item_sizes,
        CL_DEVICE_MAX_WORK_GROUP_SIZE: usize = info.max_work_group_size,
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: usize = info.preferred_work_group_multiple,
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: bool = true,
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT: bool = has("__opencl_c_work_group_collective_functions"),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT: bool = has("__opencl_c_generic_address_space"),
        CL_DEVICE_MAX_NUM_SUB_GROUPS: cl_uint = info.max_sub_groups,
        CL_DEVICE_SUB_GROUP_SIZES_INTEL [has("cl_intel_required_subgroup_size")]: &[usize] = &info.sub_group_sizes,
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS: bool = info.independent_forward_progress,
        CL_DEVICE_EXECUTION_CAPABILITIES: cl_bitfield =
            CL_EXEC_KERNEL | only_if(info.native_kernels, CL_EXEC_NATIVE_KERNEL),
        CL_DEVICE_MAX_PARAMETER_SIZE: usize = info.max_parameter_size,
        CL_DEVICE_PRINTF_BUFFER_SIZE: usize = info.printf_buffer,
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR [has("cl_khr_kernel_clock")]: cl_bitfield =
            only_if(has("__opencl_c_kernel_clock_scope_device"), CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR)
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR,

        // Arithmetic. Work-items share out the SIMD lanes, so a kernel gains nothing from vector types.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR
            | CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT
            | CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT
            | CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG
            | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
            | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
            | CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE: cl_uint = 1,
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR: cl_uint = lanes(1),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: cl_uint = lanes(2),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: cl_uint = lanes(4),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: cl_uint = lanes(8),
        CL_DEVICE_HALF_FP_CONFIG: cl_device_fp_config = info.half_config,
        CL_DEVICE_SINGLE_FP_CONFIG: cl_device_fp_config = info.single_config,
        CL_DEVICE_DOUBLE_FP_CONFIG: cl_device_fp_config = info.double_config,
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES: cl_bitfield =
            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR,
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
            | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED: [bool; 6] = [false; 6],

        // Atomics.
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES: cl_bitfield = info.atomic_memory,
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES: cl_bitfield = info.atomic_fence,
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
            | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
            | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT: cl_uint = 0,
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT [has("cl_ext_float_atomics")]: cl_bitfield = float_atomics(info, 16),
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT [has("cl_ext_float_atomics")]: cl_bitfield = float_atomics(info, 32),
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT [has("cl_ext_float_atomics")]: cl_bitfield = float_atomics(info, 64),

        // Memory.
        CL_DEVICE_ADDRESS_BITS: cl_uint = 64,
        CL_DEVICE_ENDIAN_LITTLE: bool = true,
        CL_DEVICE_GLOBAL_MEM_SIZE: cl_ulong = info.global_memory,
        CL_DEVICE_MAX_MEM_ALLOC_SIZE: cl_ulong = info.max_allocation,
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: cl_device_mem_cache_type = CL_READ_WRITE_CACHE,
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: cl_ulong = info.cache_size,
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: cl_uint = info.cache_line,
        CL_DEVICE_LOCAL_MEM_TYPE: cl_uint = if info.dedicated_local_memory { CL_LOCAL } else { CL_GLOBAL },
        CL_DEVICE_LOCAL_MEM_SIZE: cl_ulong = info.local_memory,
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: cl_ulong = info.max_constant_buffer,
        CL_DEVICE_MAX_CONSTANT_ARGS: cl_uint = info.max_constant_args,
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE: usize =
            info.max_global_variable,
        CL_DEVICE_MEM_BASE_ADDR_ALIGN: cl_uint = info.base_alignment * 8,
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: cl_uint = 128,
        CL_DEVICE_ERROR_CORRECTION_SUPPORT: bool = info.error_correction,
        CL_DEVICE_HOST_UNIFIED_MEMORY: bool = info.host_unified_memory,
        CL_DEVICE_SVM_CAPABILITIES: cl_bitfield = info.svm,
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL: cl_bitfield = info.usm.host,
        CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL: cl_bitfield = info.usm.device,
        CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL: cl_bitfield = info.usm.shared,
        CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL: cl_bitfield = info.usm.cross_device,
        CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL: cl_bitfield = info.usm.system,

        // Images and pipes.
        CL_DEVICE_IMAGE_SUPPORT: bool = has("__opencl_c_images"),
        CL_DEVICE_MAX_READ_IMAGE_ARGS | CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS: cl_uint =
            info.images.max_args,
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT: usize = info.images.max_2d,
        CL_DEVICE_IMAGE3D_MAX_WIDTH | CL_DEVICE_IMAGE3D_MAX_HEIGHT | CL_DEVICE_IMAGE3D_MAX_DEPTH: usize =
            info.images.max_3d,
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: usize = info.images.max_buffer_pixels,
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: usize = info.images.max_array_size,
        CL_DEVICE_MAX_SAMPLERS: cl_uint = info.images.max_samplers,
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT: cl_uint = info.images.pitch_alignment,
        CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT: cl_uint = info.images.base_alignment,
        CL_DEVICE_PIPE_SUPPORT: bool = has("__opencl_c_pipes"),
        CL_DEVICE_MAX_PIPE_ARGS: cl_uint = info.max_pipe_args,
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS: cl_uint = info.max_pipe_reservations,
        CL_DEVICE_PIPE_MAX_PACKET_SIZE: cl_uint = info.max_pipe_packet,

        // Queues.
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES: cl_bitfield = SUPPORTED_PROPERTIES,
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES: cl_bitfield = only_if(has_device_queues, SUPPORTED_PROPERTIES),
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE: cl_uint = info.preferred_device_queue_size,
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE: cl_uint = info.max_device_queue_size,
        CL_DEVICE_MAX_ON_DEVICE_QUEUES: cl_uint = info.max_device_queues,
        CL_DEVICE_MAX_ON_DEVICE_EVENTS: cl_uint = info.max_device_events,
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES: cl_bitfield =
            only_if(has_device_queues, CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION: usize = info.timer_resolution,
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC: bool = true,
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR: cl_bitfield = CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
            | CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR
            | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR,
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR: cl_bitfield = SUPPORTED_PROPERTIES,
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR: cl_bitfield = 0,
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR: cl_bitfield = weft_runtime::program::UPDATABLE_FIELDS,
        CL_DEVICE_SEMAPHORE_TYPES_KHR [has("cl_khr_semaphore")]: [cl_uint; 1] = [CL_SEMAPHORE_TYPE_BINARY_KHR],

        // Partitioning.
        CL_DEVICE_PARENT_DEVICE: Handle<Device> = Handle::or_null(device.parent()),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES: cl_uint = device.max_sub_devices(),
        CL_DEVICE_PARTITION_PROPERTIES: &[cl_device_partition_property] = device.partition_schemes(),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN: cl_device_affinity_domain = device.affinity_domains(),
        CL_DEVICE_PARTITION_TYPE: &[cl_device_partition_property] = device.partition_type(),
        CL_DEVICE_REFERENCE_COUNT: cl_uint = if device.parent().is_some() { device.header().references() } else { 1 },
    })
}

/// Whether the device has every feature that OpenCL C 2.0 requires and 3.0 made optional.
fn has_all_of_c_2(info: &DeviceInfo) -> bool {
    const FEATURES: [&str; 11] = [
        "__opencl_c_3d_image_writes",
        "__opencl_c_atomic_order_acq_rel",
        "__opencl_c_atomic_order_seq_cst",
        "__opencl_c_atomic_scope_all_devices",
        "__opencl_c_atomic_scope_device",
        "__opencl_c_device_enqueue",
        "__opencl_c_generic_address_space",
        "__opencl_c_pipes",
        "__opencl_c_program_scope_global_variables",
        "__opencl_c_read_write_images",
        "__opencl_c_work_group_collective_functions",
    ];
    FEATURES.iter().all(|feature| info.supports(feature))
}

fn c_versions(info: &DeviceInfo) -> Vec<Named> {
    let versions = [(1, 0), (1, 1), (1, 2), (2, 0), (3, 0), (3, 1)].into_iter();
    let supported = versions.filter(|&(major, _)| major != 2 || has_all_of_c_2(info));
    supported.map(|(major, minor)| Named { name: "OpenCL C", version: version(major, minor, 0) }).collect()
}

fn float_atomics(info: &DeviceInfo, bits: u32) -> cl_bitfield {
    let mut capabilities = 0;
    for (bit, operation) in ["load_store", "add", "min_max"].into_iter().enumerate() {
        for (space, first_bit) in [("global", 0), ("local", 16)] {
            // Loads and stores of float and double are in the core language, and have no feature macro.
            let core = operation == "load_store" && bits != 16;
            if core || info.supports(&format!("__opencl_c_ext_fp{bits}_{space}_atomic_{operation}")) {
                capabilities |= 1 << (first_bit + bit);
            }
        }
    }
    capabilities
}

fn driver_uuid() -> [u8; 32] {
    blake3::hash(platform::VERSION.as_bytes()).into()
}

fn pointers(names: &[&'static CStr]) -> Vec<*mut c_char> {
    names.iter().map(|name| name.as_ptr().cast_mut()).collect()
}
