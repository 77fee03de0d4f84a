//! What the vectoriser is told of the machine, the launch and the effort to spend.

use weft_llvm::Machine;

use crate::costs::Costs;

/// The vector unit that code is made for.
#[derive(Clone, Copy, Debug)]
pub struct Unit {
    pub bits: u32,
    pub registers: u32,
    /// The narrowest element, in bits, that loads and stores can mask.
    pub narrowest_masked: u32,
    pub gathers: bool,
    /// Whether gathering words is faster than a load for each lane, so that it pays for narrower elements too.
    pub gathers_words: bool,
    /// Whether scatters exist, and masked stores are as fast as plain ones.
    pub scatters: bool,
    /// The most vectors that one load or store interleaves by element.
    pub most_interleaved: u32,
}

impl Unit {
    /// The 32-bit elements of a register.
    pub fn lanes(self) -> u32 {
        self.bits / 32
    }

    /// Whether vector code may write back, unchanged, the local memory around what it stores.
    pub fn blends_local_memory(self) -> bool {
        !self.scatters || self.narrowest_masked > 8
    }
}

/// What is known of the group range's size in one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Exactly(u32),
    /// A multiple of this, and usually long.
    MultipleOf(u32),
    Unknown,
}

impl Extent {
    pub(crate) fn is_multiple_of(self, size: u32) -> bool {
        match self {
            Self::Exactly(factor) | Self::MultipleOf(factor) => factor.is_multiple_of(size),
            Self::Unknown => size == 1,
        }
    }
}

/// The NDRange that a kernel is expected to run. It guides choices, and proves nothing.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    pub local: [u32; 3],
    pub global: Option<[u64; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// Keeps the function as it is where that is possible, with its variables for a debugger.
    None,
    /// Small code, which a launch is waiting for.
    Quick,
    /// Larger code for a kernel that runs often.
    Full,
}

/// Choices that tests force, to reach code that seldom wins. None of them changes a result.
#[derive(Clone, Copy, Debug, Default)]
pub struct TestSwitches {
    /// Draws the tile from those that are possible, whatever it costs.
    pub tile_seed: Option<u32>,
    /// Streams stores as if there were no cache, since tests are too small to fill one.
    pub always_stream: bool,
    /// Keeps every pack that is possible.
    pub every_pack: bool,
}

impl TestSwitches {
    /// Draws all switches from one number, each on for half of the numbers.
    pub fn from_seed(tile_seed: Option<u32>) -> Self {
        let Some(seed) = tile_seed else { return Self::default() };
        Self { tile_seed, always_stream: seed & 1 != 0, every_pack: seed & 2 == 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub machine: &'a Machine,
    pub unit: Unit,
    pub costs: Costs,
    pub extents: [Extent; 3],
    /// Forces the lanes of a vector, along dimension 0. Sub-group primitives need it, and at least 2.
    pub lanes: Option<u32>,
    pub switches: TestSwitches,
    /// Which of the plans that differ in kind to take: 0 for the cost model's choice, then the next best and so on.
    /// A number past the last means the last.
    pub candidate: u32,
    pub effort: Effort,
    /// The work-items of the whole launch.
    pub items: Option<u64>,
    /// With it, the inside of the launch may get code of its own.
    pub launch: Option<Launch>,
    /// A launch that touches more memory than this leaves little of use in the caches.
    pub cache_bytes: u64,
    /// Keeps private variables off the stack, so that their addresses can be recognised.
    pub no_stack: bool,
}
