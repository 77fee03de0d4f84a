//! What a card reports to applications. Nearly all of it is known before CUDA starts.

use std::path::Path;

use weft_abi::gpu::{LOCAL_MEMORY, MAX_GROUP_SIZE, MAX_LOCAL_SIZE, SUB_GROUP_SIZES, WARP_SIZE};
use weft_runtime::cl::*;
use weft_runtime::device::{
    DeviceInfo, ImageLimits, Named, UsmCapabilities, common_extensions, common_features, version,
};

use crate::driver::Abilities;
use crate::driver::nvml::Card;
use crate::kernel::PRINTF_BUFFER;
use crate::kernel::nested::MAX_QUEUE_SIZE;

const NVIDIA: u32 = 0x10de;
/// The bits of `cl_intel_unified_shared_memory`: access, with atomics, from several sides at once, and both.
const USM_ACCESS: cl_bitfield = 0b0011;
const USM_CONCURRENT_ACCESS: cl_bitfield = 0b1111;

const OWN_EXTENSIONS: [&str; 4] =
    ["cl_khr_pci_bus_info", "cl_nv_compiler_options", "cl_nv_device_attribute_query", "cl_nv_pragma_unroll"];
/// The registers that one work-group can have, on every card since Maxwell.
const REGISTERS_PER_GROUP: u32 = 64 << 10;
/// Queries that NVIDIA's driver has added to `cl_nv_device_attribute_query`, and that Khronos's headers lack.
const CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV: cl_device_info = 0x4007;
const CL_DEVICE_PCI_BUS_ID_NV: cl_device_info = 0x4008;
const CL_DEVICE_PCI_SLOT_ID_NV: cl_device_info = 0x4009;
const CL_DEVICE_PCI_DOMAIN_ID_NV: cl_device_info = 0x400a;

pub fn describe(card: &Card, abilities: Abilities) -> DeviceInfo {
    let ieee = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
    let orders = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST;
    let scopes = CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
    let max_allocation = card.memory / 2;
    let shares_memory = abilities.shares_memory;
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
    extensions.extend(OWN_EXTENSIONS.map(|name| Named { name, version: version(1, 0, 0) }));
    extensions.sort_by_key(|extension| extension.name);
    DeviceInfo {
        kind: CL_DEVICE_TYPE_GPU,
        name: card.name.clone(),
        vendor: "NVIDIA Corporation".into(),
        vendor_id: NVIDIA,
        uuid: card.uuid_bytes(),
        extensions,
        features: common_features(),
        extension_queries: extension_queries(card, abilities),

        compute_units: card.multiprocessors(),
        clock_mhz: card.megahertz,
        partitionable: false,
        native_kernels: false,
        max_work_group_size: MAX_GROUP_SIZE as usize,
        max_work_item_sizes: MAX_LOCAL_SIZE.map(|size| size as usize),
        preferred_work_group_multiple: WARP_SIZE as usize,
        max_sub_groups: MAX_GROUP_SIZE / SUB_GROUP_SIZES[0],
        sub_group_sizes: SUB_GROUP_SIZES.map(|size| size as usize).into(),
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
    }
}

fn extension_queries(card: &Card, abilities: Abilities) -> Vec<(cl_device_info, Vec<cl_uint>)> {
    let pci = card.pci;
    let numbers = [
        (CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, card.sm / 10),
        (CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, card.sm % 10),
        (CL_DEVICE_REGISTERS_PER_BLOCK_NV, REGISTERS_PER_GROUP),
        (CL_DEVICE_WARP_SIZE_NV, WARP_SIZE),
        (CL_DEVICE_GPU_OVERLAP_NV, u32::from(abilities.copy_engines > 0)),
        (CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, u32::from(abilities.limits_run_time)),
        (CL_DEVICE_INTEGRATED_MEMORY_NV, CL_FALSE),
        (CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV, abilities.copy_engines),
        (CL_DEVICE_PCI_BUS_ID_NV, pci.bus),
        (CL_DEVICE_PCI_SLOT_ID_NV, pci.device),
        (CL_DEVICE_PCI_DOMAIN_ID_NV, pci.domain),
    ];
    let address = (CL_DEVICE_PCI_BUS_INFO_KHR, vec![pci.domain, pci.bus, pci.device, 0]);
    numbers.into_iter().map(|(name, value)| (name, vec![value])).chain([address]).collect()
}

/// What a card is taken to offer until CUDA has started and can say.
///
/// Shared memory needs the card to page on demand. Since Pascal it does so on Linux, but not under Windows' subsystem
/// for it, and seldom in a virtual machine's share of one. Windows also limits a kernel's time.
pub fn likely_abilities(card: &Card) -> Abilities {
    let is_under_windows = Path::new("/dev/dxg").exists();
    Abilities {
        shares_memory: !is_under_windows && !card.is_virtual,
        limits_run_time: is_under_windows,
        copy_engines: 1,
    }
}
