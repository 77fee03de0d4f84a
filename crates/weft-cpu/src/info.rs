//! What the CPU device reports.

use weft_abi::target::{CPU_MAX_GROUP_SIZE, CPU_SUB_GROUP_SIZE, CPU_SUB_GROUP_SIZES};
use weft_runtime::cl::*;
use weft_runtime::device::{DeviceInfo, ImageLimits, UsmCapabilities, common_extensions, common_features};
use weft_runtime::pool::Team;
use weft_system::arch::InstructionSet;
use weft_system::caches;

use crate::host::{self, Processor};

/// Small enough to stay in a core's second-level cache.
pub const LOCAL_MEMORY: u64 = 256 << 10;
pub const PRINTF_BUFFER: usize = 4 << 20;
pub const MAX_DEVICE_EVENTS: u32 = 1 << 17;

pub fn describe(processor: &Processor, isa: InstructionSet) -> DeviceInfo {
    let memory_limit = host::memory_limit();
    let memory = host::memory_size(memory_limit);
    let max_allocation = (memory / 2) & !0xf_ffff;
    let group = CPU_MAX_GROUP_SIZE as usize;
    let ieee = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
    let atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED
        | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
        | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
        | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
        | CL_DEVICE_ATOMIC_SCOPE_DEVICE
        | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
    let usm = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
        | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
        | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
        | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
    DeviceInfo {
        kind: CL_DEVICE_TYPE_CPU,
        name: processor.brand.clone(),
        vendor: processor.vendor.clone(),
        vendor_id: pci_vendor(&processor.vendor),
        uuid: uuid(processor),
        extensions: common_extensions(),
        features: common_features(),

        compute_units: Team::all().size() as u32,
        clock_mhz: host::clock_mhz(),
        partitionable: true,
        native_kernels: true,
        max_work_group_size: group,
        max_work_item_sizes: [group; 3],
        preferred_work_group_multiple: CPU_SUB_GROUP_SIZE as usize,
        max_sub_groups: CPU_MAX_GROUP_SIZE / CPU_SUB_GROUP_SIZES[0],
        sub_group_sizes: CPU_SUB_GROUP_SIZES.map(|size| size as usize).into(),
        independent_forward_progress: true,
        vector_bytes: isa.vector_bytes,
        half_config: ieee,
        single_config: ieee | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        double_config: ieee | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF,
        atomic_memory: atomics,
        atomic_fence: atomics | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM,

        global_memory: memory,
        max_allocation,
        host_memory_limit: Some(memory_limit),
        cache_size: caches::size(),
        cache_line: caches::line_size(),
        local_memory: LOCAL_MEMORY,
        dedicated_local_memory: false,
        max_constant_buffer: 4 << 20,
        max_constant_args: 64,
        max_global_variable: 16 << 20,
        max_parameter_size: 4096,
        base_alignment: 128,
        error_correction: false,
        host_unified_memory: true,
        svm: CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
            | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
            | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
            | CL_DEVICE_SVM_ATOMICS,
        usm: UsmCapabilities { host: usm, device: usm, shared: usm, cross_device: usm, system: usm },
        images: ImageLimits {
            max_2d: 16384,
            max_3d: 2048,
            max_buffer_pixels: (max_allocation / 16).min(1 << 27) as usize,
            max_array_size: 2048,
            max_args: 128,
            max_samplers: 64,
            pitch_alignment: 1,
            base_alignment: 1,
        },
        max_pipe_args: 16,
        max_pipe_reservations: 1,
        max_pipe_packet: 1 << 16,
        printf_buffer: PRINTF_BUFFER,

        max_device_queues: 16,
        max_device_events: MAX_DEVICE_EVENTS,
        preferred_device_queue_size: 1 << 20,
        max_device_queue_size: 4 << 20,
        timer_resolution: 1,

        extension_queries: Vec::new(),
    }
}

fn pci_vendor(vendor: &str) -> u32 {
    match vendor {
        "GenuineIntel" => 0x8086,
        "AuthenticAMD" => 0x1022,
        "HygonGenuine" => 0x1d94,
        "ARM" => 0x13b5,
        "Ampere" => 0x1def,
        "Apple" => 0x106b,
        "Cavium" => 0x177d,
        "Fujitsu" => 0x10cf,
        "HiSilicon" => 0x19e5,
        "Microsoft" => 0x1414,
        "NVIDIA" => 0x10de,
        "Qualcomm" => 0x17cb,
        _ => 0,
    }
}

/// The vendor's name and the processor's signature: the same in every process and after every restart.
fn uuid(processor: &Processor) -> [u8; 16] {
    let mut uuid = [0; 16];
    uuid.iter_mut().zip(processor.vendor.bytes()).for_each(|(byte, letter)| *byte = letter);
    uuid[12..].copy_from_slice(&processor.signature.to_be_bytes());
    uuid
}
