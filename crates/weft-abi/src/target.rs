//! What a kernel is compiled for, and under which assumptions.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    Cpu(CpuTarget),
    Gpu(GpuTarget),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CpuTarget {
    pub isa: Isa,
    /// The processor's vendor, family and model. The compiler tunes for its host; this keeps caches apart.
    pub model: String,
    /// Forces the work-items in one vector: a power of two up to 64, where 1 is the scalar path.
    pub lanes: Option<u32>,
    /// Draws each kernel's tile of work-items at random, so that tests reach those that seldom win.
    pub tile_seed: Option<u32>,
    /// Whether kernels check themselves, as [`crate::sanitizer`] describes.
    pub sanitize: bool,
}

impl CpuTarget {
    /// No particular processor, and nothing forced.
    pub fn new(isa: Isa) -> Self {
        Self { isa, model: String::new(), lanes: None, tile_seed: None, sanitize: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Isa {
    /// x86-64-v2.
    Sse42,
    /// x86-64-v3.
    Avx2,
    /// x86-64-v4.
    Avx512,
}

/// The CPU's sub-group size on every instruction set, unless a kernel requires another.
pub const CPU_SUB_GROUP_SIZE: u32 = 16;
/// The sub-group sizes that a kernel may require on the CPU.
pub const CPU_SUB_GROUP_SIZES: [u32; 4] = [4, 8, 16, 32];
/// The most work-items in a group on the CPU.
pub const CPU_MAX_GROUP_SIZE: u32 = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct GpuTarget {
    /// The compute capability: 90 for `sm_90`.
    pub sm: u32,
}

/// What one compiled form of a kernel may assume. Each launch checks it; the default assumes nothing.
///
/// All variants of a kernel give the same bits on one instruction set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    /// Every global id, offset included, is below 2^31, and so is the number of groups.
    pub narrow_ids: bool,
    /// The local size divides the global size.
    pub uniform_groups: bool,
    pub zero_offset: bool,
    pub local_size: Option<[u32; 3]>,
    pub global_size: Option<[u64; 3]>,
    /// The bytes of local memory, the kernel's variables and its arguments together.
    pub local_memory: Option<u64>,
    /// No two `Global` or `Constant` arguments overlap, and the kernel reaches them in no other way.
    pub disjoint_buffers: bool,
    /// Every `Global` and `Constant` argument is a multiple of 16.
    pub aligned_buffers: bool,
    /// Bytes of `Value`, `Sampler` and `Local` arguments' slots, by argument index.
    pub constants: Vec<(u32, Vec<u8>)>,
    /// [`crate::launch::ImageDescriptor::format`] of image arguments, by argument index.
    pub image_formats: Vec<(u32, u32)>,
    /// No assumption: a launch waits for this code, so the compiler should be quick although it knows the local size.
    pub hurried: bool,
}
