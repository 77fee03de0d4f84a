//! What a kernel is compiled for, and under which assumptions.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    Cpu(CpuTarget),
    Gpu(GpuTarget),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CpuTarget {
    /// The instruction set, by the name that one of the compiler's targets knows: `avx2`.
    pub isa: String,
    /// The processor's vendor, family and model. The compiler tunes for its host; this keeps caches apart.
    pub model: String,
    pub processor: ProcessorModel,
    /// The bytes that stay in the caches from one launch to the next.
    pub useful_cache: u64,
    /// Forces the work-items in one vector: a power of two up to 64, where 1 is the scalar path.
    pub lanes: Option<u32>,
    /// Draws each kernel's tile of work-items at random, so that tests reach those that seldom win.
    pub tile_seed: Option<u32>,
    pub switches: TestSwitches,
    /// Whether kernels check themselves, as [`crate::sanitizer`] describes.
    pub sanitize: bool,
}

impl CpuTarget {
    /// No particular processor, and nothing forced.
    pub fn new(isa: &str) -> Self {
        let (processor, switches) = Default::default();
        Self {
            isa: isa.to_owned(),
            model: String::new(),
            processor,
            useful_cache: LEAST_USEFUL_CACHE,
            lanes: None,
            tile_seed: None,
            switches,
            sanitize: false,
        }
    }
}

/// What [`CpuTarget::useful_cache`] is taken to be at least, since a virtual machine may not tell.
pub const LEAST_USEFUL_CACHE: u64 = 16 << 20;

/// What the compiler tunes for, as the processor names itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProcessorModel {
    pub vendor: String,
    pub family: u32,
    pub model: u32,
    /// On Arm, the optional parts of the architecture that it has, by Linux's names: `asimd`, `atomics` and so on.
    pub features: Vec<String>,
}

/// Choices that tests force, to reach code that their small launches never get. None of them changes a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TestSwitches {
    /// Compiles as for a launch that is waiting, although the variant knows the local size.
    pub quick_build: bool,
    /// Lets stores bypass the caches, however little is written.
    pub stream: bool,
    /// Keeps every pack that is possible.
    pub every_pack: bool,
    /// Loads whole registers in place of masked loads, as for AMD's first Zen.
    pub whole_loads: bool,
    /// Reverses the choice whether bytes and shorts are gathered as the words that hold them.
    pub word_gathers: bool,
}

impl TestSwitches {
    /// Adds those that a value of `WEFT_TILE_SEED` stands for.
    pub fn with_seed(self, seed: u32) -> Self {
        let (is_odd, second_bit) = (seed & 1 != 0, seed & 2 != 0);
        Self {
            stream: self.stream || is_odd,
            every_pack: self.every_pack || !second_bit,
            whole_loads: self.whole_loads || second_bit,
            ..self
        }
    }
}

/// Reads names with commas between them. The error is the name that is unknown.
impl std::str::FromStr for TestSwitches {
    type Err = String;

    fn from_str(names: &str) -> Result<Self, String> {
        let mut switches = Self::default();
        for name in names.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            *match name {
                "quick-build" => &mut switches.quick_build,
                "stream" => &mut switches.stream,
                "every-pack" => &mut switches.every_pack,
                "whole-loads" => &mut switches.whole_loads,
                "word-gathers" => &mut switches.word_gathers,
                _ => return Err(name.to_owned()),
            } = true;
        }
        Ok(switches)
    }
}

/// The CPU's sub-group size on every instruction set, unless a kernel requires another.
pub const CPU_SUB_GROUP_SIZE: u32 = 16;
/// The sub-group sizes that a kernel may require on the CPU.
pub const CPU_SUB_GROUP_SIZES: [u32; 5] = [4, 8, 16, 32, 64];
/// The most work-items in a group on the CPU.
pub const CPU_MAX_GROUP_SIZE: u32 = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct GpuTarget {
    /// The compute capability: 90 for `sm_90`.
    pub sm: u32,
    /// Whether texture units filter 3D images in every program, and not only under `-cl-fast-relaxed-math`.
    pub filters_in_hardware: bool,
    /// Draws each hot variant's candidate, so that tests reach those that seldom win.
    pub candidate_seed: Option<u32>,
}

impl GpuTarget {
    /// With nothing forced.
    pub fn new(sm: u32) -> Self {
        Self { sm, filters_in_hardware: false, candidate_seed: None }
    }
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
    /// No two `Global` or `Constant` arguments overlap, nor does one overlap an image. The compiler uses this only in a
    /// kernel that follows no pointer from elsewhere.
    pub disjoint_buffers: bool,
    /// Every `Global` and `Constant` argument is a multiple of 16.
    pub aligned_buffers: bool,
    /// Bytes of `Value`, `Sampler` and `Local` arguments' slots, by argument index. Only their integers are built in.
    pub constants: Vec<(u32, Vec<u8>)>,
    /// [`crate::launch::ImageDescriptor::format`] of image arguments, by argument index.
    pub image_formats: Vec<(u32, u32)>,
    /// No assumption: a launch waits for this code, so the compiler should be quick although it knows the local size.
    pub quick_build: bool,
    /// No assumption: 0 asks for the code that the cost model likes best, and each higher number for another kind.
    pub candidate: u8,
}
