//! Decides where the caches need help: stores that should bypass them, and loads that no prefetcher foresees.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_llvm::names::*;
use weft_llvm::{Value, space};

use crate::analysis::access::Pattern;
use crate::analysis::shape::Sources;
use crate::analysis::{Facts, effects, slope};
use crate::tile::Tile;
use crate::{Effort, Options};

pub const LINE: u32 = 64;
/// Hardware follows strides below this many bytes.
pub const FAR: u64 = 2048;
/// The iterations that a prefetch runs ahead.
const AHEAD: i64 = 4;

#[derive(Default)]
pub struct Caches {
    /// The anchors of stores whose lines would be evicted before anything reads them.
    pub streams: FxHashSet<Value>,
    /// For the anchors of some loads, the bytes from their address to the one to fetch.
    pub prefetches: FxHashMap<Value, i64>,
}

/// The argument that `pointer` points into.
fn buffer(pointer: Value) -> Option<Value> {
    Some(effects::root(pointer)).filter(|root| root.is_argument() && root.ty().address_space() == space::GLOBAL)
}

impl Caches {
    pub fn new(facts: &Facts, tile: &Tile, options: &Options) -> Self {
        if options.effort < Effort::Full {
            return Self::default();
        }
        Self { streams: streams(facts, tile, options), prefetches: prefetches(facts) }
    }
}

fn streams(facts: &Facts, tile: &Tile, options: &Options) -> FxHashSet<Value> {
    let (mut read, mut widest) = (FxHashSet::default(), FxHashMap::default());
    for inst in facts.cfg.blocks().flat_map(|(_, block)| block.instructions()) {
        // Streaming stores are ordered only when the function ends.
        if inst.is_atomic() || inst.is(LLVMStore) && inst.is_volatile() {
            return FxHashSet::default();
        }
        let Some((buffer, bundle)) = effects::pointer(inst).and_then(buffer).zip(facts.accesses.of(inst)) else {
            continue;
        };
        let bytes = u64::from(bundle.length() * effects::accessed_type(inst).bits() / 8);
        let own = bundle.pattern != Pattern::Same && facts.shapes.of(inst).sources.meets(Sources::dim(tile.dim));
        if own && inst.is(LLVMStore) {
            *widest.entry(buffer).or_insert(0) += bytes * u64::from(inst == bundle.anchor());
        } else if own {
            // Neighbours mostly read each other's elements, so a buffer counts once.
            widest.entry(buffer).and_modify(|most| *most = bytes.max(*most)).or_insert(bytes);
        }
        read.extend(inst.is(LLVMLoad).then_some(buffer));
    }
    let footprint = options.items.unwrap_or(0).saturating_mul(widest.values().sum());
    let fills_lines = |bundle: &&crate::analysis::access::Bundle| {
        let (anchor, count) = (bundle.anchor(), bundle.members.len() as u32);
        let row = count * tile.size(tile.dim) * effects::accessed_type(anchor).bits() / 8;
        let unread = effects::pointer(anchor).and_then(buffer).is_some_and(|buffer| !read.contains(&buffer));
        anchor.is(LLVMStore) && bundle.pattern == Pattern::Dense(count.into()) && row >= LINE && unread
    };
    let bundles = facts.accesses.bundles.iter().filter(|_| footprint > super::cache_bytes(options));
    bundles.filter(fills_lines).map(|bundle| bundle.anchor()).collect()
}

/// `Some` if `access` is to global memory, in a loop, and lands far from where it did the last time round. Inside is
/// the distance in bytes, where that follows a pattern.
pub fn jumps(facts: &Facts, access: Value) -> Option<Option<i64>> {
    let header = facts.cfg.nodes[facts.cfg.node_of(access.block())?].in_loop?;
    let pointer = effects::pointer(access).filter(|&pointer| effects::address_space(pointer) == Some(space::GLOBAL))?;
    Some(slope::per_iteration(facts, pointer, header)).filter(|step| step.is_none_or(|step| step.unsigned_abs() >= FAR))
}

fn prefetches(facts: &Facts) -> FxHashMap<Value, i64> {
    let dense = facts.accesses.bundles.iter().filter(|bundle| matches!(bundle.pattern, Pattern::Dense(1..)));
    let loads = dense.map(|bundle| bundle.anchor()).filter(|anchor| anchor.is(LLVMLoad));
    loads.filter_map(|load| Some((load, jumps(facts, load)??.checked_mul(AHEAD)?))).collect()
}
