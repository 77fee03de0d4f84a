//! Decides how a function runs in vectors, and records each decision in a [`Plan`].
//!
//! The cost model prices that record, the remarks describe it and the widener emits it, so they cannot disagree.

pub mod access;
mod caches;
pub mod calls;
pub mod control;
pub mod cost;
pub mod packs;
pub mod schedule;
mod search;
pub mod strategy;

use weft_llvm::{Module, Value};

use self::calls::Callees;
use self::control::Control;
use self::packs::Packs;
use self::schedule::Step;
pub use self::search::{Ranking, is_wide_already};
use self::strategy::Strategies;
use crate::analysis::Facts;
use crate::options::Options;
use crate::tile::Tile;

/// What is decided once the lanes and their direction are, and holds for any number of vectors side by side.
pub struct Direction {
    /// A tile of one vector.
    pub single: Tile,
    pub facts: Facts,
    pub packs: Packs,
    pub strategies: Strategies,
}

impl Direction {
    /// Needs a prepared function. `steps` are as for [`Facts::with_arguments`].
    pub fn new(
        module: &Module,
        function: Value,
        single: Tile,
        steps: &[Option<i64>],
        callees: &mut Callees,
        options: &Options,
    ) -> Result<Self, String> {
        let facts = Facts::with_arguments(module, function, &single, steps)?;
        let packs = Packs::new(&facts, &single, options);
        let mut strategies = Strategies::new(&facts, &packs, &single, options);
        strategies.use_vector_versions(module, &facts, single.lanes, callees, options)?;
        Ok(Self { single, facts, packs, strategies })
    }
}

/// All that the widener needs to know.
pub struct Plan {
    pub tile: Tile,
    pub facts: Facts,
    pub packs: Packs,
    /// For each instruction, memory accesses and calls among them.
    pub strategies: Strategies,
    /// For each branch and loop.
    pub control: Control,
    /// For each node, when it runs and under which mask.
    pub steps: Vec<Step>,
    /// Whether a tile may reach past the end of the group range, so that some lanes are off from the start.
    pub overhangs: bool,
}

impl Plan {
    /// `tile` has the direction's lanes.
    pub fn new(Direction { facts, packs, mut strategies, .. }: Direction, tile: Tile, options: &Options) -> Self {
        strategies.fit_to(&tile);
        caches::advise(&facts, &tile, options, &mut strategies);
        let control = Control::new(&facts, &tile);
        let steps = schedule::schedule(&facts.cfg, &control);
        let overhangs = !options.extents[tile.dim].is_multiple_of(tile.size(tile.dim));
        Self { tile, facts, packs, strategies, control, steps, overhangs }
    }

    /// Whether all lanes are on whenever the node runs.
    pub fn runs_full(&self, node: usize) -> bool {
        !self.overhangs && self.steps[node].mask == 0
    }
}
