//! Which extensions and capabilities a module may declare.
//!
//! Devices report those of [`weft_abi::spirv`]. The ones here belong to no OpenCL extension, yet producers write them
//! without asking. All others are refused by name.

use rspirv::spirv::Capability::{self, *};
use weft_abi::spirv::{CAPABILITIES, EXTENSIONS};

use super::Result;

/// An extension's name after its vendor, since several have been renamed from `INTEL` to `EXT` or `ALTERA`, and the
/// capabilities of it that the reader takes.
type Extension = (&'static str, &'static [Capability]);

const VENDORS: [&str; 4] = ["SPV_KHR_", "SPV_EXT_", "SPV_INTEL_", "SPV_ALTERA_"];

const IMPLEMENTED: &[Extension] = &[
    ("arbitrary_precision_integers", &[ArbitraryPrecisionIntegersALTERA]),
    ("arithmetic_fence", &[ArithmeticFenceEXT]),
    ("bfloat16_conversion", &[BFloat16ConversionINTEL]),
    // These modes are how kernels run anyway.
    ("float_controls", &[DenormPreserve, SignedZeroInfNanPreserve, RoundingModeRTE]),
    ("float_controls2", &[FloatControls2]),
    ("fma", &[FMAKHR]),
    ("fp_fast_math_mode", &[FPFastMathModeINTEL]),
    ("fp_max_error", &[FPMaxErrorINTEL]),
    ("fpga_reg", &[FPGARegALTERA]),
    ("function_pointers", &[FunctionPointersINTEL, IndirectReferencesINTEL]),
    ("global_variable_decorations", &[]),
    ("global_variable_host_access", &[GlobalVariableHostAccessINTEL]),
    ("inline_assembly", &[AsmINTEL]),
    ("long_composites", &[LongCompositesINTEL]),
    ("long_constant_composite", &[]),
    ("relaxed_printf_string_address_space", &[]),
    ("split_barrier", &[SplitBarrierINTEL]),
    ("ternary_bitwise_function", &[TernaryBitwiseFunctionINTEL]),
    ("usm_storage_classes", &[USMStorageClassesALTERA]),
];

/// They only promise, advise or describe, so a module means the same without them.
const IGNORED: &[Extension] = &[
    ("cache_controls", &[CacheControlsINTEL]),
    ("debug_module", &[DebugInfoModuleINTEL]),
    ("fpga_argument_interfaces", &[FPGAArgumentInterfacesALTERA]),
    ("fpga_buffer_location", &[FPGABufferLocationALTERA]),
    ("fpga_cluster_attributes", &[FPGAClusterAttributesALTERA, FPGAClusterAttributesV2ALTERA]),
    ("fpga_dsp_control", &[FPGADSPControlALTERA]),
    ("fpga_invocation_pipelining_attributes", &[FPGAInvocationPipeliningAttributesALTERA]),
    ("fpga_latency_control", &[FPGALatencyControlALTERA]),
    ("fpga_loop_controls", &[FPGALoopControlsALTERA]),
    ("fpga_memory_accesses", &[FPGAMemoryAccessesALTERA]),
    ("fpga_memory_attributes", &[FPGAMemoryAttributesALTERA]),
    ("global_variable_fpga_decorations", &[GlobalVariableFPGADecorationsALTERA]),
    ("image_raw10_raw12", &[]),
    ("kernel_attributes", &[KernelAttributesINTEL, FPGAKernelAttributesINTEL, FPGAKernelAttributesv2INTEL]),
    ("loop_fuse", &[LoopFuseALTERA]),
    ("maximum_registers", &[RegisterLimitsINTEL]),
    ("memory_access_aliasing", &[MemoryAccessAliasingINTEL]),
    // Its capability has the number of `ExpectAssumeKHR`.
    ("optimization_hints", &[]),
    ("optnone", &[OptNoneEXT]),
    ("relaxed_extended_instruction", &[]),
    ("runtime_aligned", &[RuntimeAlignedAttributeALTERA]),
    ("subgroup_buffer_prefetch", &[SubgroupBufferPrefetchINTEL]),
    // It asks for the device's usual size.
    ("subgroup_requirements", &[]),
    ("unstructured_loop_controls", &[UnstructuredLoopControlsINTEL]),
];

/// Of `global_variable_decorations` and `subgroup_requirements`, which the grammar lacks.
const UNREGISTERED_CAPABILITIES: [u32; 2] = [6146, 6445];

fn unreported() -> impl Iterator<Item = &'static Extension> {
    IMPLEMENTED.iter().chain(IGNORED)
}

pub fn check_extension(name: &str) -> Result<()> {
    let without_vendor = VENDORS.iter().find_map(|vendor| name.strip_prefix(vendor));
    let is_known = EXTENSIONS.iter().any(|reported| reported.to_bytes() == name.as_bytes())
        || unreported().any(|&(known, _)| Some(known) == without_vendor);
    if is_known { Ok(()) } else { Err(format!("the extension {name} is not supported")) }
}

pub fn check_capability(number: u32) -> Result<()> {
    let reported = CAPABILITIES.iter().map(|&(number, _)| number);
    let others = unreported().flat_map(|(_, capabilities)| *capabilities).map(|&capability| capability as u32);
    match Capability::from_u32(number) {
        _ if reported.chain(others).chain(UNREGISTERED_CAPABILITIES).any(|known| known == number) => Ok(()),
        Some(capability) => Err(format!("the capability {capability:?} is not supported")),
        None => Err(format!("the capability {number} is unknown")),
    }
}
