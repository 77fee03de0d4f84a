//! The names that the compiler still uses.

pub use weft_ir::cfg::reverse_post_order;
pub use weft_ir::{division, edit, effects};
use weft_llvm::{Machine, Module, Value};

pub use crate::RangeFunction as BoxFunction;
pub use crate::prepare::spin::{yield_in_spin_loops, yields};
pub use crate::primitive::Primitive;
use crate::{Costs, Effort, Extent, TestSwitches, Unit};

pub struct Options<'a> {
    pub machine: &'a Machine,
    pub unit: Unit,
    pub extents: [Extent; 3],
    pub lanes: Option<u32>,
    pub tile_seed: Option<u32>,
    pub effort: Effort,
    pub items: Option<u64>,
    pub cache_bytes: u64,
    pub no_stack: bool,
}

pub fn run_box(module: &Module, function: Value, options: &Options) -> Result<BoxFunction, String> {
    let &Options { machine, unit, extents, lanes, tile_seed, effort, items, cache_bytes, no_stack } = options;
    let (costs, switches, candidate) = (Costs::X86, TestSwitches::from_seed(tile_seed), 0);
    let options = crate::options::Options {
        machine,
        unit,
        costs,
        extents,
        lanes,
        switches,
        candidate,
        effort,
        items,
        cache_bytes,
        no_stack,
    };
    crate::vectorise(module, function, &options)
}
