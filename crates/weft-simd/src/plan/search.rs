//! Ranks the ways to run a function, by estimating what one work-item costs under each.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};
use weft_ir::effects::accessed_type;
use weft_llvm::{Module, Value};

use super::access::Method;
use super::calls::Callees;
use super::cost::{VectorModel, scalar_cost};
use super::strategy::Strategy;
use super::{Direction, Plan};
use crate::analysis::rare::rare_nodes;
use crate::costs::{Factor, Slots};
use crate::options::{Effort, Extent, Options};
use crate::prepare::Private;
use crate::tile::Tile;

const LEAST_LANES: u32 = 4;
/// A mask must fit one word.
const MAX_LANES: u32 = 64;
/// The most vectors in a row along the lanes, where the row's length is unknown.
const MAX_VECTORS_IN_OPEN_ROW: u32 = 8;
/// The most tiles that are offered as candidates.
const MAX_TILES: usize = 7;
/// A tile that seems this many times slower than the best is not worth a trial.
const HOPELESS: Factor = 4.0;
/// The model errs most between vectors and the scalar path, so within this factor that is the first challenger.
const DOUBTFUL: Factor = 2.5;

/// The most private memory of one vector, past which lanes only crowd the caches.
const MAX_VECTOR_PRIVATE: u64 = 4 << 20;

/// How much code several parts may take.
struct Budget {
    parts: u32,
    instructions: usize,
    /// The cost, against that of half the parts, that is worth twice the code.
    doubling: Factor,
}

impl Budget {
    fn new(function: Value, effort: Effort) -> Self {
        let budget = match effort {
            Effort::Full => Self { parts: 16, instructions: 4000, doubling: 0.94 },
            _ => Self { parts: 4, instructions: 400, doubling: 0.7 },
        };
        // Parts run in step, so one that waits for another would wait for ever.
        if crate::analysis::primitive::yields(function) { Self { parts: 1, ..budget } } else { budget }
    }
}

/// A tile, and what the model thinks of it.
#[derive(Clone, Copy)]
pub struct Rated {
    pub tile: Tile,
    /// For one work-item.
    pub cost: Slots,
    /// The cost with a surcharge for the size of the code. The lowest wins.
    score: f64,
}

impl Rated {
    /// Tiles that agree in this behave much alike, so that only the best of them is worth a trial.
    fn kind(&self) -> impl Eq + std::hash::Hash + use<> {
        let Tile { dim, lanes, vectors } = self.tile;
        let (parts, is_row) = (self.tile.parts(), vectors[dim] as usize == self.tile.parts());
        (dim, lanes, parts.ilog2().div_ceil(2), is_row)
    }
}

/// The ways to run a prepared function in vectors.
pub struct Ranking {
    directions: Vec<Direction>,
    /// The best tile of each kind, the best first. Never empty.
    tiles: Vec<Rated>,
}

impl Ranking {
    pub fn new(module: &Module, function: Value, callees: &mut Callees, options: &Options) -> Result<Self, String> {
        let budget = Budget::new(function, options.effort);
        let (mut directions, mut tiles) = (Vec::new(), Vec::new());
        let mut singles = VecDeque::from(single_vectors(options));
        while let Some(single) = singles.pop_front() {
            let direction = Direction::new(module, function, single, &[], callees, options)?;
            // Packs fill registers with fewer lanes too, and then need fewer of them.
            let may_narrow = options.lanes.is_none()
                && options.effort == Effort::Full
                && (LEAST_LANES + 1..=options.unit.lanes()).contains(&single.lanes);
            if may_narrow && !direction.packs.is_empty() {
                singles.push_back(Tile { lanes: single.lanes / 2, ..single });
            }
            if may_double_lanes(&direction, options) {
                singles.push_back(Tile { lanes: single.lanes * 2, ..single });
            }
            tiles.extend(rate_tiles(&direction, callees, &budget, options));
            directions.push(direction);
        }
        if let Some(seed) = options.switches.tile_seed {
            let seed = (seed, function.instructions().len());
            let draw = |tile| Rated { tile, cost: 0.0, score: FxBuildHasher.hash_one((seed, tile)) as f64 };
            tiles.iter_mut().for_each(|rated| *rated = draw(rated.tile));
        }
        tiles.sort_by(|a, b| a.score.total_cmp(&b.score));
        let mut kinds = FxHashSet::default();
        tiles.retain(|rated| kinds.insert(rated.kind()));
        tiles.truncate(MAX_TILES);
        Ok(Self { directions, tiles })
    }

    pub fn best(&self) -> Rated {
        self.tiles[0]
    }

    /// The tiles that are worth running, the best first, with [`Tile::SCALAR`] among them unless lanes are forced.
    ///
    /// `scalar` is the function as it was before it was prepared.
    pub fn candidates(
        &self,
        module: &Module,
        scalar: Value,
        private: Private,
        callees: &Callees,
        options: &Options,
    ) -> Result<Vec<Tile>, String> {
        if options.lanes.is_some() {
            return Ok(self.tiles.iter().map(|rated| rated.tile).collect());
        }
        let is_affordable = |rated: &&Rated| private.bytes(rated.tile.lanes) < MAX_VECTOR_PRIVATE;
        if !is_affordable(&&self.best()) {
            return Ok(vec![Tile::SCALAR]);
        }
        let scalar_cost = scalar_cost(module, scalar, callees, options)?.unwrap_or(f64::INFINITY);
        let to_beat = options.costs.assumptions.vector_margin * scalar_cost;
        let least = self.best().cost.min(scalar_cost);
        let plausible = || self.tiles.iter().filter(is_affordable).filter(|rated| rated.cost <= HOPELESS * least);
        let mut candidates: Vec<_> = plausible().map(|rated| rated.tile).collect();
        let cheaper = plausible().take_while(|rated| rated.cost < to_beat).count();
        candidates.insert(if scalar_cost < DOUBTFUL * least { cheaper.min(1) } else { cheaper }, Tile::SCALAR);
        Ok(candidates)
    }

    /// The plan for one of the tiles.
    pub fn into_plan(self, tile: Tile, options: &Options) -> Plan {
        let single = Tile { vectors: [1; 3], ..tile };
        let direction = self.directions.into_iter().find(|direction| direction.single == single);
        Plan::new(direction.expect("each tile has a direction"), tile, options)
    }
}

/// Whether twice the lanes are worth pricing: most operations fill half of a register at most, or most accesses less.
fn may_double_lanes(Direction { single, facts, packs, strategies }: &Direction, options: &Options) -> bool {
    let has_room = match options.extents[single.dim] {
        Extent::Exactly(size) => size > single.lanes,
        _ => true,
    };
    let is_free = options.lanes.is_none() && options.effort == Effort::Full && packs.is_empty();
    if !(is_free && has_room && (options.unit.lanes()..MAX_LANES).contains(&single.lanes)) {
        return false;
    }
    let rare = rare_nodes(&facts.cfg);
    let instructions =
        || facts.cfg.blocks().filter(|&(node, _)| !rare[node]).flat_map(|(_, block)| block.instructions());
    // The rows that a flat index is split into are short, so a longer vector would mostly straddle two.
    if instructions().any(|inst| weft_ir::effects::is_division(inst) && facts.shapes.of(inst).is_varying()) {
        return false;
    }
    let vectors = instructions().filter(|&inst| strategies.of(inst) == Strategy::Vector && inst.ty().bits() > 1);
    let (narrow, full): (Vec<_>, Vec<_>) =
        vectors.partition(|inst| inst.ty().bits() * single.lanes < options.unit.bits);
    let is_wide = |inst: &Value| match strategies.of(*inst) {
        Strategy::Access(number) => matches!(strategies.accesses[number].method, Method::Wide { .. }),
        _ => false,
    };
    let fills_half = |inst: Value| 2 * accessed_type(inst).bits() * single.lanes < options.unit.bits;
    let moves: Vec<_> = instructions().filter(is_wide).collect();
    narrow.len() > full.len() || 2 * moves.iter().filter(|&&inst| fills_half(inst)).count() > moves.len()
}

fn rate_tiles(direction: &Direction, callees: &Callees, budget: &Budget, options: &Options) -> Vec<Rated> {
    let model = VectorModel::new(direction, callees, options);
    let fits = |tile: &Tile| tile.parts() == 1 || model.instructions(tile) <= budget.instructions;
    let rate = |tile: Tile| {
        let cost = model.cost(&tile) / useful_items(&tile, options);
        // Lanes along another dimension than the first count as one more doubling.
        let doublings = (tile.parts() as f64).log2() + f64::from(tile.dim != 0);
        Rated { tile, cost, score: cost / budget.doubling.powf(doublings) }
    };
    tiles(direction.single, options, budget.parts).filter(fits).map(rate).collect()
}

/// A tile of one vector for each dimension that has room for one.
fn single_vectors(options: &Options) -> Vec<Tile> {
    if let Some(lanes) = options.lanes {
        return vec![Tile { lanes: lanes.max(2), ..Tile::SCALAR }];
    }
    let native = options.unit.lanes();
    let along = |dim: usize| match options.extents[dim] {
        Extent::Exactly(size) if dim == 0 || size >= LEAST_LANES => {
            Some(size.next_power_of_two().clamp(LEAST_LANES, native))
        }
        _ => (dim == 0).then_some(native),
    };
    (0..3).filter_map(|dim| Some(Tile { dim, lanes: along(dim)?, vectors: [1; 3] })).collect()
}

/// The tiles of up to `most` vectors like `single` that overhang the group range only along the lanes.
fn tiles(single: Tile, options: &Options, most: u32) -> impl Iterator<Item = Tile> {
    let counts = move |dim: usize| {
        let lanes = single.size(dim);
        (0..=most.ilog2()).map(|power| 1 << power).filter(move |&count: &u32| match options.extents[dim] {
            _ if count == 1 => true,
            Extent::Exactly(size) if dim == single.dim => (count - 1) * lanes < size,
            Extent::MultipleOf(_) if dim == single.dim => count <= MAX_VECTORS_IN_OPEN_ROW,
            extent => extent.is_multiple_of(count * lanes),
        })
    };
    let all = counts(2).flat_map(move |z| counts(1).flat_map(move |y| counts(0).map(move |x| [x, y, z])));
    all.map(move |vectors| Tile { vectors, ..single }).filter(move |tile| tile.parts() <= most as usize)
}

/// The work-items of a tile, less those that hang over the group range's edge.
fn useful_items(tile: &Tile, options: &Options) -> f64 {
    let (size, assumed) = (tile.size(tile.dim), &options.costs.assumptions);
    let ragged = assumed.filled_lanes - f64::from(size) / assumed.range_items;
    let share = match options.extents[tile.dim] {
        Extent::Exactly(extent) => f64::from(extent) / f64::from(extent.next_multiple_of(size)),
        extent if extent.is_multiple_of(size) => 1.0,
        Extent::MultipleOf(least) if let Some(items) = options.items => {
            // Workers take a launch in small pieces, so few work-items make short ranges.
            let usual = (items / assumed.ranges_per_launch).max(least.into()) as f64;
            (usual / f64::from(size)).min(ragged)
        }
        _ => ragged,
    };
    tile.parts() as f64 * f64::from(tile.lanes) * share
}

/// Whether `function` is large and mostly on wide vectors of its own, so that splitting them could only cost time.
pub fn is_wide_already(function: Value) -> bool {
    /// The scalar operations from which splitting takes long.
    const LARGE: u64 = 8000;
    /// The mean members of an instruction from which registers are well filled.
    const WIDE: u64 = 5;
    let instructions = function.instructions();
    let split: u64 = instructions.iter().map(|inst| if inst.ty().is_vector() { inst.ty().count() } else { 1 }).sum();
    split > LARGE && split > WIDE * instructions.len() as u64
}
