//! Chooses the tile, by estimating what one work-item costs under each.
//!
//! Costs are in issue slots, of which a core has about [`SLOTS_A_CYCLE`] in a cycle.

pub mod caches;
pub mod packs;
mod price;
mod vector;

use std::collections::VecDeque;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use weft_llvm::{Module, Value};

use self::packs::Packs;
use crate::analysis::Facts;
use crate::analysis::cfg::Cfg;
use crate::primitive::Primitive;
use crate::tile::Tile;
use crate::{Effort, Extent, Options};

const SLOTS_A_CYCLE: f64 = 3.0;
const LEAST_LANES: u32 = 4;
/// The iterations that a loop is taken to run.
const TRIPS: f64 = 24.0;
/// What it costs to move on to the next tile.
const TILE_OVERHEAD: f64 = 6.0;
/// About how many boxes a launch is cut into.
const PIECES: u64 = 64;
/// A branch on such a load as `probes` finds is often mispredicted, and then nothing hides the cache miss.
const PROBE: f64 = 25.0;
/// A close call goes to the scalar path, whose estimate is the surer one.
pub const VECTOR_GAIN: f64 = 0.9;
/// The most private memory of one vector, past which lanes only crowd the caches.
pub const MAX_VECTOR_PRIVATE: u64 = 4 << 20;

/// How much code several parts may take.
struct Budget {
    parts: u32,
    instructions: usize,
    /// The cost, against that of half the parts, that is worth twice the code.
    doubling: f64,
}

impl Budget {
    fn of(effort: Effort) -> Self {
        match effort {
            Effort::Full => Self { parts: 16, instructions: 4000, doubling: 0.94 },
            _ => Self { parts: 4, instructions: 400, doubling: 0.7 },
        }
    }
}

pub struct Choice {
    pub tile: Tile,
    pub cost: f64,
    /// The analyses for the tile's direction.
    pub facts: Facts,
    pub packs: Packs,
}

/// The cheapest way to run a prepared function in vectors.
pub fn choose(module: &Module, function: Value, options: &Options) -> Result<Choice, String> {
    let (mut best, mut budget) = (None::<(f64, Choice)>, Budget::of(options.effort));
    // Parts run in step, so one that waits for another would wait for ever.
    if crate::prepare::yields(function) {
        budget.parts = 1;
    }
    let drawn = options.tile_seed.map(|seed| (seed, function.instructions().len()));
    let mut singles = VecDeque::from(directions(options));
    while let Some(single) = singles.pop_front() {
        let facts = Facts::new(module, function, &single)?;
        let packs = Packs::new(&facts, &single, options);
        // Packs fill registers with fewer lanes too, and then need fewer of them.
        if !packs.is_empty() && options.lanes.is_none() && options.effort == Effort::Full && single.lanes > LEAST_LANES
        {
            singles.push_back(Tile { lanes: single.lanes / 2, ..single });
        }
        let model = vector::Model::new(&facts, &packs, single, options.unit);
        let fits = |tile: &Tile| tile.parts() == 1 || model.instructions(tile) <= budget.instructions;
        let rate = |tile: Tile| {
            let cost = model.cost(&tile) / useful_items(&tile, options);
            let score = cost / budget.doubling.powf((tile.parts() as f64).log2() + f64::from(tile.dim != 0));
            let (cost, score) = drawn.map_or((cost, score), |seed| (0.0, FxBuildHasher.hash_one((seed, tile)) as f64));
            (score, tile, cost)
        };
        let rated = tiles(single, options, budget.parts).filter(fits).map(rate);
        let (score, tile, cost) = rated.min_by(|a, b| a.0.total_cmp(&b.0)).expect("one vector always fits");
        if best.as_ref().is_none_or(|(lowest, _)| score < *lowest) {
            best = Some((score, Choice { tile, cost, facts, packs }));
        }
    }
    Ok(best.expect("dimension 0 is always a direction").1)
}

/// Drawn tiles serve tests, which are too small to need streaming stores. So half of the draws have no cache at all.
fn cache_bytes(options: &Options) -> u64 {
    if options.tile_seed.is_some_and(|seed| seed % 2 == 1) { 0 } else { options.cache_bytes }
}

/// A tile of one vector for each dimension that has room for one.
fn directions(options: &Options) -> Vec<Tile> {
    if let Some(lanes) = options.lanes {
        return vec![Tile { lanes: lanes.max(2), ..Tile::SCALAR }];
    }
    let native = options.unit.bits / 32;
    let along = |dim: usize| match options.extents[dim] {
        Extent::Exactly(size) if dim == 0 || size >= LEAST_LANES => {
            Some(size.next_power_of_two().clamp(LEAST_LANES, native))
        }
        _ => (dim == 0).then_some(native),
    };
    (0..3).filter_map(|dim| Some(Tile { dim, lanes: along(dim)?, vectors: [1; 3] })).collect()
}

fn tiles(single: Tile, options: &Options, most: u32) -> impl Iterator<Item = Tile> {
    let counts = move |dim: usize| {
        let lanes = single.size(dim);
        (0..=most.ilog2()).map(|power| 1 << power).filter(move |&count: &u32| match options.extents[dim] {
            _ if count == 1 => true,
            Extent::Exactly(size) if dim == single.dim => (count - 1) * lanes < size,
            Extent::MultipleOf(_) if dim == single.dim => count <= 8,
            extent => extent.is_multiple_of(count * lanes),
        })
    };
    let all = counts(2).flat_map(move |z| counts(1).flat_map(move |y| counts(0).map(move |x| [x, y, z])));
    all.map(move |vectors| Tile { vectors, ..single }).filter(move |tile| tile.parts() <= most as usize)
}

/// The work-items of a tile, less those that hang over the box's edge.
fn useful_items(tile: &Tile, options: &Options) -> f64 {
    let size = tile.size(tile.dim);
    let ragged = 0.9 - f64::from(size) / 1024.0;
    let share = match options.extents[tile.dim] {
        Extent::Exactly(extent) => f64::from(extent) / f64::from(extent.next_multiple_of(size)),
        extent if extent.is_multiple_of(size) => 1.0,
        Extent::MultipleOf(least) if let Some(items) = options.items => {
            // Workers take a launch in small pieces, so few work-items make short boxes.
            let usual = (items / PIECES).max(least.into()) as f64;
            (usual / f64::from(size)).min(ragged)
        }
        _ => ragged,
    };
    tile.parts() as f64 * f64::from(tile.lanes) * share
}

/// Whether `function` is large and mostly on wide vectors of its own, so that splitting them could only cost time.
pub fn is_wide_already(function: Value) -> bool {
    let instructions = function.instructions();
    let split: u64 = instructions.iter().map(|inst| if inst.ty().is_vector() { inst.ty().count() } else { 1 }).sum();
    split > 8000 && split > 5 * instructions.len() as u64
}

/// The cost of one work-item on the scalar path.
pub fn scalar_cost(module: &Module, function: Value, options: &Options) -> Result<f64, String> {
    function.run_passes(crate::prepare::CANONICAL, Some(options.machine))?;
    let Ok(facts) = Facts::new(module, function, &Tile::SCALAR) else { return Ok(f64::INFINITY) };
    let cfg = &facts.cfg;
    let weights = weights(cfg, |_| 0.5);
    let layout = module.layout();
    // Each step of a walk down a column misses the first cache.
    let misses = |inst| caches::jumps(&facts, inst).is_some_and(|step| step.is_some());
    let price = |inst| price::scalar(inst, layout, options.unit) + if misses(inst) { 6.0 } else { 0.0 };
    let mut issue: Vec<f64> = vec![0.0; cfg.nodes.len()];
    for (node, block) in cfg.blocks() {
        issue[node] = block.instructions().into_iter().map(price).sum();
    }
    for (header, _) in cfg.loops() {
        let probes = |&node: &usize| cfg.condition(node).is_some_and(|test| probes(&facts, test, header, 3));
        cfg.loop_controls(header).filter(probes).for_each(|node| issue[node] += PROBE);
    }
    Ok(TILE_OVERHEAD / 3.0 + total(cfg, &weights, &issue, &price::Latencies::new(cfg, |_| false)))
}

/// Whether `value` comes from a load in the loop, at a place in global memory that follows no pattern.
fn probes(facts: &Facts, value: Value, header: usize, depth: u32) -> bool {
    let inside = value.is_instruction() && facts.cfg.node_of(value.block()) >= Some(header);
    let further = || depth > 0 && value.operands().into_iter().any(|from| probes(facts, from, header, depth - 1));
    inside && facts.shapes.of(value).is_varying() && (caches::jumps(facts, value) == Some(None) || further())
}

/// The nodes behind `__weft_any`, which built-in functions use for inputs that hardly ever occur.
pub fn rare_nodes(cfg: &Cfg) -> Vec<bool> {
    let mut rare = vec![false; cfg.nodes.len()];
    for (node, block) in cfg.blocks().skip(1) {
        let scope = cfg.nodes[node].scope;
        let tested = cfg.condition(scope).is_some_and(|test| Primitive::of(test) == Some(Primitive::Any));
        let taken = cfg.block(scope).is_some_and(|from| from.successors().first() == Some(&block));
        rare[node] = rare[scope] || tested && taken && !cfg.follows_scope(node);
    }
    rare
}

/// How often each node runs, given the share of its scope's runs in which a conditional node does.
fn weights(cfg: &Cfg, share: impl Fn(usize) -> f64) -> Vec<f64> {
    let (rare, mut weights) = (rare_nodes(cfg), vec![1.0; cfg.nodes.len()]);
    for (node, info) in cfg.nodes.iter().enumerate().skip(1) {
        let stays = |header: usize| {
            cfg.nodes[header]
                .repeat
                .is_some_and(|repeat| cfg.nodes[info.scope].successors.iter().all(|&to| to == node || to > repeat))
        };
        let factor = match info.repeat {
            _ if rare[node] => 0.0,
            Some(repeat) => TRIPS / cfg.block(repeat - 1).and_then(crate::prepare::unrolled_by).unwrap_or(1) as f64,
            None if cfg.follows_scope(node) || info.in_loop.is_some_and(stays) => 1.0,
            None => share(info.scope),
        };
        weights[node] = (weights[info.scope] * factor).min(1e12);
    }
    weights
}

/// Adds up the nodes. Each loop, and the code outside them, takes at least as long as its dependences do.
fn total(cfg: &Cfg, weights: &[f64], issue: &[f64], latencies: &price::Latencies) -> f64 {
    let mut sums = vec![0.0; cfg.nodes.len()];
    for (node, info) in cfg.nodes.iter().enumerate() {
        sums[info.in_loop.unwrap_or(0)] += weights[node] * issue[node];
    }
    let floor = |node: usize| weights[node] * latencies.floor(node) * SLOTS_A_CYCLE;
    sums.iter().enumerate().map(|(node, &sum)| sum.max(floor(node))).sum()
}
