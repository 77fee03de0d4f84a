//! What a card reports to applications. All of it is known before CUDA starts.

use std::path::Path;

use weft_abi::gpu::{LOCAL_MEMORY, MAX_GROUP_SIZE, MAX_LOCAL_SIZE, WARP_SIZE};
use weft_runtime::cl::*;
use weft_runtime::device::{DeviceInfo, ImageLimits, UsmCapabilities, common_extensions, common_features};

use crate::driver::nvml::Card;
use crate::kernel::PRINTF_BUFFER;
use crate::kernel::nested::MAX_QUEUE_SIZE;

const NVIDIA: u32 = 0x10de;
/// The bits of `cl_intel_unified_shared_memory`: access, with atomics, from several sides at once, and both.
const USM_ACCESS: cl_bitfield = 0b0011;
const USM_CONCURRENT_ACCESS: cl_bitfield = 0b1111;

pub fn describe(card: &Card) -> DeviceInfo {
    let ieee = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
    let orders = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST;
    let scopes = CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
    let max_allocation = card.memory / 2;
    let shares_memory = has_paging();
    let svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS;
    let usm = UsmCapabilities {
        host: USM_ACCESS,
        device: USM_ACCESS,
        shared: USM_CONCURRENT_ACCESS,
        ..UsmCapabilities::default()
    };
    let mut extensions = common_extensions();
    extensions.retain(|extension| shares_memory || extension.name != "cl_intel_unified_shared_memory");
    // Programs that see these take a sub-group to have 8 or 16 work-items, as on Intel's devices.
    extensions.retain(|extension| !extension.name.starts_with("cl_intel_subgroup"));
    DeviceInfo {
        kind: CL_DEVICE_TYPE_GPU,
        name: card.name.clone(),
        vendor: "NVIDIA Corporation".into(),
        vendor_id: NVIDIA,
        uuid: card.uuid_bytes(),
        extensions,
        features: common_features(),

        compute_units: card.multiprocessors(),
        clock_mhz: card.megahertz,
        partitionable: false,
        native_kernels: false,
        max_work_group_size: MAX_GROUP_SIZE as usize,
        max_work_item_sizes: MAX_LOCAL_SIZE.map(|size| size as usize),
        preferred_work_group_multiple: WARP_SIZE as usize,
        max_sub_groups: MAX_GROUP_SIZE / WARP_SIZE,
        sub_group_sizes: vec![WARP_SIZE as usize],
        independent_forward_progress: true,
        vector_bytes: 0,
        half_config: ieee,
        single_config: ieee | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        double_config: ieee | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF,
        atomic_memory: orders | scopes,
        atomic_fence: orders | scopes | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM,

        global_memory: card.memory,
        max_allocation,
        host_memory_limit: None,
        cache_size: u64::from(card.multiprocessors()) * (32 << 10),
        cache_line: 128,
        local_memory: LOCAL_MEMORY.into(),
        dedicated_local_memory: true,
        max_constant_buffer: 64 << 20,
        max_constant_args: 128,
        max_global_variable: 256 << 20,
        max_parameter_size: 4096,
        base_alignment: weft_runtime::memory::ALIGNMENT as u32,
        error_correction: card.corrects_errors,
        host_unified_memory: false,
        svm: if shares_memory { svm } else { 0 },
        usm: if shares_memory { usm } else { UsmCapabilities::default() },
        images: ImageLimits {
            max_2d: 32768,
            max_3d: 16384,
            max_buffer_pixels: (max_allocation / 16).min(1 << 27) as usize,
            max_array_size: 2048,
            max_args: 128,
            max_samplers: 32,
            pitch_alignment: 1,
            base_alignment: 1,
        },
        max_pipe_args: 16,
        max_pipe_reservations: 1,
        max_pipe_packet: 1024,
        printf_buffer: PRINTF_BUFFER,

        max_device_queues: 4,
        max_device_events: 1 << 16,
        preferred_device_queue_size: MAX_QUEUE_SIZE / 4,
        max_device_queue_size: MAX_QUEUE_SIZE,
        timer_resolution: 1000,
        ..DeviceInfo::default()
    }
}

/// Shared memory needs the card to page on demand. Since Pascal it does so on Linux, but not under Windows' subsystem
/// for it. Opening the device checks this against the card's own word.
fn has_paging() -> bool {
    !Path::new("/dev/dxg").exists()
}
