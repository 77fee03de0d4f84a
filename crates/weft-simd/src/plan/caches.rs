//! Decides where the caches need help: stores that should bypass them, and loads that no prefetcher foresees.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_ir::effects;
use weft_llvm::names::*;
use weft_llvm::{Value, space};

use super::access::Prefetch;
use super::strategy::Strategies;
use crate::analysis::access::{Bundle, Pattern};
use crate::analysis::shape::Sources;
use crate::analysis::{Facts, slope};
use crate::costs::MemoryCosts;
use crate::options::{Effort, Options};
use crate::tile::Tile;

/// The narrowest vector that can bypass the caches.
const LEAST_STREAMED_BYTES: u32 = 16;

/// Adds streams and prefetches to the accesses of a kernel that runs often.
pub fn advise(facts: &Facts, tile: &Tile, options: &Options, strategies: &mut Strategies) {
    if options.effort < Effort::Full {
        return;
    }
    let memory = &options.costs.memory;
    let cache_bytes = if options.switches.always_stream { 0 } else { options.cache_bytes };
    let traffic = Traffic::of(facts, tile)
        .filter(|traffic| options.items.unwrap_or(0).saturating_mul(traffic.bytes_per_item) > cache_bytes);
    for (bundle, access) in facts.accesses.bundles.iter().zip(&mut strategies.accesses) {
        let is_unread = |traffic: &Traffic| buffer(bundle.pointer()).is_some_and(|to| !traffic.read.contains(&to));
        let vector_bytes = tile.lanes * access.element().bits() / 8;
        let streams = traffic.as_ref().is_some_and(is_unread) && fills_lines(bundle, tile, memory);
        access.stream_align =
            (streams && vector_bytes >= LEAST_STREAMED_BYTES).then_some(vector_bytes.min(memory.line_bytes));
        access.prefetch = prefetch(facts, bundle, memory);
    }
}

/// The argument that `pointer` points into.
fn buffer(pointer: Value) -> Option<Value> {
    Some(effects::root(pointer)).filter(|root| root.is_argument() && root.ty().address_space() == space::GLOBAL)
}

/// What a kernel does to its buffers.
struct Traffic {
    read: FxHashSet<Value>,
    /// The memory that each work-item touches and its neighbours do not.
    bytes_per_item: u64,
}

impl Traffic {
    /// `None` for a kernel that orders its accesses: streaming stores are ordered only when the function ends.
    fn of(facts: &Facts, tile: &Tile) -> Option<Self> {
        let (mut read, mut widest) = (FxHashSet::default(), FxHashMap::default());
        for inst in facts.cfg.blocks().flat_map(|(_, block)| block.instructions()) {
            if inst.is_atomic() || inst.is(LLVMStore) && inst.is_volatile() {
                return None;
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
        Some(Self { read, bytes_per_item: widest.values().sum() })
    }
}

/// Whether the bundle is of stores with which a tile writes whole lines.
fn fills_lines(bundle: &Bundle, tile: &Tile, memory: &MemoryCosts) -> bool {
    let (anchor, count) = (bundle.anchor(), bundle.members.len() as u32);
    let row = count * tile.size(tile.dim) * effects::accessed_type(anchor).bits() / 8;
    anchor.is(LLVMStore) && bundle.pattern == Pattern::Dense(count.into()) && row >= memory.line_bytes
}

fn prefetch(facts: &Facts, bundle: &Bundle, memory: &MemoryCosts) -> Option<Prefetch> {
    if !(matches!(bundle.pattern, Pattern::Dense(1..)) && bundle.anchor().is(LLVMLoad)) {
        return None;
    }
    let Jump::By(step) = jump(facts, bundle.anchor(), memory)? else { return None };
    Some(Prefetch { ahead: step.checked_mul(memory.prefetch_iterations)?, line_bytes: memory.line_bytes })
}

/// How an access gets to a place that is far from where it was the last time round its loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    /// Always by this many bytes.
    By(i64),
    Unforeseeable,
}

/// `None` unless `access` is to global memory, in a loop, and moves further than hardware prefetches.
pub fn jump(facts: &Facts, access: Value, memory: &MemoryCosts) -> Option<Jump> {
    let header = facts.cfg.nodes[facts.cfg.node_of(access.block())?].in_loop?;
    let pointer = effects::pointer(access).filter(|&pointer| effects::address_space(pointer) == Some(space::GLOBAL))?;
    match slope::per_iteration(facts, pointer, header) {
        Some(step) => (step.unsigned_abs() >= memory.prefetched_stride_bytes).then_some(Jump::By(step)),
        None => Some(Jump::Unforeseeable),
    }
}
