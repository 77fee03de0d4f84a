//! Turns a function that runs one work-item into one that runs a box of them, as LLVM IR in and out.
//!
//! 1. `prepare` splits vectors into scalars and lays private arrays out by lane.
//! 2. `plan` prices each [`Tile`] of work-items, and the scalar path, from what `analysis` finds.
//! 3. `widen` emits a function that runs one tile, with barriers still calls.
//! 4. `regions` cuts that function, or the scalar one, at its barriers and loops over the box.
//!
//! The input has everything inlined that calls a [`Primitive`]. In the output, only `Extent`, `Private` and `Fixed`
//! primitives remain.

mod analysis;
pub mod division;
pub mod edit;
mod plan;
mod prepare;
pub mod primitive;
mod regions;
mod remark;
mod tile;
mod widen;

use weft_llvm::{Machine, Module, Value};

pub use crate::analysis::cfg::reverse_post_order;
pub use crate::analysis::effects;
pub use crate::prepare::yield_in_spin_loops;
pub use crate::primitive::Primitive;
pub use crate::remark::{Remark, RemarkKind};
pub use crate::tile::Tile;
pub use crate::widen::{atomic_result, rechunk};

/// The alignment of private memory.
const PRIVATE_ALIGN: u64 = 128;

/// The vector unit that code is made for.
#[derive(Clone, Copy, Debug)]
pub struct Unit {
    pub bits: u32,
    pub registers: u32,
    /// The narrowest element, in bits, that loads and stores can mask.
    pub narrowest_masked: u32,
    pub gathers: bool,
    /// Whether scatters exist, and masked stores are as fast as plain ones.
    pub scatters: bool,
}

/// What is known of the box's size in one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Exactly(u32),
    /// A multiple of this, and usually long.
    MultipleOf(u32),
    Unknown,
}

impl Extent {
    fn is_multiple_of(self, size: u32) -> bool {
        match self {
            Self::Exactly(factor) | Self::MultipleOf(factor) => factor.is_multiple_of(size),
            Self::Unknown => size == 1,
        }
    }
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

pub struct Options<'a> {
    pub machine: &'a Machine,
    pub unit: Unit,
    pub extents: [Extent; 3],
    /// Forces the lanes of a vector, along dimension 0. Sub-group primitives need it, and at least 2.
    pub lanes: Option<u32>,
    /// Draws the tile from those that are possible, whether stores stream and which packs are kept, whatever that costs.
    pub tile_seed: Option<u32>,
    pub effort: Effort,
    /// The work-items of the whole launch.
    pub items: Option<u64>,
    /// A launch that touches more memory than this leaves little of use in the caches.
    pub cache_bytes: u64,
    /// Keeps private variables off the stack, so that their addresses can be recognised.
    pub no_stack: bool,
}

/// A function that runs a box of work-items.
pub struct BoxFunction {
    pub function: Value,
    pub tile: Tile,
    /// Bytes of private memory for one tile.
    pub private_bytes: u64,
    /// Whether each tile of the box needs those bytes for itself.
    pub private_per_tile: bool,
    /// What is slow in vectors, or would be. Only a function with debug information gets them.
    pub remarks: Vec<Remark>,
}

/// Replaces `function`. An error is LLVM's complaint about a pass.
pub fn run_box(module: &Module, function: Value, options: &Options) -> Result<BoxFunction, String> {
    let mut remarks = Vec::new();
    let (function, tile, private_bytes) = match vector_candidate(module, function, options, &mut remarks)? {
        Some(Candidate { function: scalar, choice, private }) => {
            let tile = choice.tile;
            let part_bytes = private.bytes(tile.lanes);
            let wide = widen::widen(module, scalar, &choice, part_bytes, options);
            scalar.erase();
            edit::succeed(function, wide);
            wide.run_passes("sroa,early-cse,instsimplify,simplifycfg,adce", Some(options.machine))?;
            (wide, tile, part_bytes.saturating_mul(tile.parts() as u64))
        }
        None => (function, Tile::SCALAR, prepare::for_scalar_path(module, function, options)),
    };
    let private = regions::loop_over_box(module, function, tile, private_bytes, options)?;
    Ok(BoxFunction { function, tile, private_bytes: private.bytes, private_per_tile: private.per_tile, remarks })
}

/// A prepared copy of the function, and the tile to widen it for.
struct Candidate {
    function: Value,
    choice: plan::Choice,
    private: prepare::Private,
}

fn vector_candidate(
    module: &Module,
    function: Value,
    options: &Options,
    remarks: &mut Vec<Remark>,
) -> Result<Option<Candidate>, String> {
    // On the scalar path, even work-items of one vector can take turns at a lock.
    let alone = options.extents == [Extent::Exactly(1); 3] || prepare::yields(function);
    if options
        .lanes
        .map_or(options.effort == Effort::None || alone || plan::is_wide_already(function), |lanes| lanes == 1)
    {
        return Ok(None);
    }
    let copy = edit::copy_function(module, function);
    let private = prepare::for_vectors(module, copy, options)?;
    let choice = plan::choose(module, copy, options)?;
    if function.metadata("dbg").is_some() {
        *remarks = remark::collect(&choice.facts, &choice.tile);
    }
    let affordable = private.bytes(choice.tile.lanes) < plan::MAX_VECTOR_PRIVATE;
    if options.lanes.is_some()
        || affordable && choice.cost < plan::VECTOR_GAIN * plan::scalar_cost(module, function, options)?
    {
        return Ok(Some(Candidate { function: copy, choice, private }));
    }
    copy.erase();
    Ok(None)
}
