//! What `cl_khr_spirv_queries` reports.

use std::ffi::CStr;

use spirv::Capability::{self, *};
use weft_runtime::device::{DeviceInfo, Named, version};

pub const IL_VERSION: &str = "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4";

pub const INSTRUCTION_SETS: &[&CStr] = &[c"OpenCL.std"];

const ALWAYS: &[Capability] = &[Addresses, Float16Buffer, Int8, Int16, Int64, Kernel, Linkage, Vector16];

/// The SPIR-V extensions and capabilities that follow from an OpenCL extension or feature.
const OPTIONAL: &[(&str, &[&CStr], &[Capability])] = &[
    ("__opencl_c_device_enqueue", &[], &[DeviceEnqueue]),
    ("__opencl_c_generic_address_space", &[], &[GenericPointer]),
    ("__opencl_c_images", &[], &[Image1D, ImageBasic, ImageBuffer, LiteralSampler, Sampled1D, SampledBuffer]),
    ("__opencl_c_pipes", &[], &[Pipes]),
    ("__opencl_c_read_write_images", &[], &[ImageReadWrite]),
    ("__opencl_c_subgroups", &[], &[Groups, GroupNonUniform, SubgroupDispatch]),
    (
        "cl_ext_float_atomics",
        &[
            c"SPV_EXT_shader_atomic_float_add",
            c"SPV_EXT_shader_atomic_float16_add",
            c"SPV_EXT_shader_atomic_float_min_max",
        ],
        &[
            AtomicFloat16AddEXT,
            AtomicFloat16MinMaxEXT,
            AtomicFloat32AddEXT,
            AtomicFloat32MinMaxEXT,
            AtomicFloat64AddEXT,
            AtomicFloat64MinMaxEXT,
        ],
    ),
    ("cl_khr_expect_assume", &[c"SPV_KHR_expect_assume"], &[ExpectAssumeKHR]),
    ("cl_khr_extended_bit_ops", &[c"SPV_KHR_bit_instructions"], &[BitInstructions]),
    ("cl_khr_fp16", &[], &[Float16]),
    ("cl_khr_fp64", &[], &[Float64]),
    ("cl_khr_int64_base_atomics", &[], &[Int64Atomics]),
    (
        "cl_khr_integer_dot_product",
        &[c"SPV_KHR_integer_dot_product"],
        &[DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked],
    ),
    ("cl_khr_kernel_clock", &[c"SPV_KHR_shader_clock"], &[ShaderClockKHR]),
    ("cl_khr_mipmap_image_writes", &[], &[ImageMipmap]),
    ("cl_khr_spirv_linkonce_odr", &[c"SPV_KHR_linkonce_odr"], &[]),
    ("cl_khr_spirv_no_integer_wrap_decoration", &[c"SPV_KHR_no_integer_wrap_decoration"], &[]),
    ("cl_khr_subgroup_ballot", &[], &[GroupNonUniformBallot]),
    ("cl_khr_subgroup_clustered_reduce", &[], &[GroupNonUniformClustered]),
    ("cl_khr_subgroup_non_uniform_arithmetic", &[], &[GroupNonUniformArithmetic]),
    ("cl_khr_subgroup_non_uniform_vote", &[], &[GroupNonUniformVote]),
    ("cl_khr_subgroup_rotate", &[c"SPV_KHR_subgroup_rotate"], &[GroupNonUniformRotateKHR]),
    ("cl_khr_subgroup_shuffle", &[], &[GroupNonUniformShuffle]),
    ("cl_khr_subgroup_shuffle_relative", &[], &[GroupNonUniformShuffleRelative]),
    ("cl_khr_work_group_uniform_arithmetic", &[c"SPV_KHR_uniform_group_instructions"], &[GroupUniformArithmeticKHR]),
];

pub fn versions() -> Vec<Named> {
    (0..=4).map(|minor| Named { name: "SPIR-V", version: version(1, minor, 0) }).collect()
}

pub fn extensions(info: &DeviceInfo) -> Vec<&'static CStr> {
    OPTIONAL.iter().filter(|row| info.supports(row.0)).flat_map(|row| row.1).copied().collect()
}

pub fn capabilities(info: &DeviceInfo) -> Vec<u32> {
    let optional = OPTIONAL.iter().filter(|row| info.supports(row.0)).flat_map(|row| row.2);
    ALWAYS.iter().chain(optional).map(|&capability| capability as u32).collect()
}
