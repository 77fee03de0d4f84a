//! Finds the stretches of a function that have one way in, one way on, and no barrier.

use weft_ir::Primitive;
use weft_ir::cfg::Cfg;
use weft_llvm::{Block, Value};

pub struct Span {
    /// Each comes after those that lead to it, other than by a loop's back edge.
    pub blocks: Vec<Block>,
    /// Where it leads, unless it only returns.
    pub end: Option<Block>,
}

impl Span {
    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    pub fn contains(&self, value: Value) -> bool {
        value.is_instruction() && self.blocks.contains(&value.block())
    }

    pub fn is_used_outside(&self, inst: Value) -> bool {
        inst.users().into_iter().any(|user| !self.contains(user))
    }
}

/// Needs each barrier in a block of its own.
pub fn find(cfg: &Cfg) -> Vec<Span> {
    let (mut spans, mut start) = (Vec::new(), 0);
    while start < cfg.end() {
        let end = furthest_end(cfg, start);
        let blocks: Vec<_> = (start..end).filter_map(|node| cfg.block(node)).collect();
        if !blocks.is_empty() {
            spans.push(Span { blocks, end: cfg.block(end) });
        }
        start = end.max(start + 1);
    }
    spans
}

/// The last node up to which those from `start` on form a span.
fn furthest_end(cfg: &Cfg, start: usize) -> usize {
    let has_barrier = |block: Block| block.first().and_then(Primitive::of).is_some_and(Primitive::suspends);
    let (mut best, mut reached, own_loop) = (start, start, cfg.nodes[start].in_loop);
    for node in start..cfg.end() {
        let info = &cfg.nodes[node];
        let is_entered = node > start && info.predecessors.iter().any(|&from| from < start);
        let repeats_own_loop = own_loop.is_some_and(|header| cfg.nodes[header].repeat == Some(node));
        if is_entered || repeats_own_loop || cfg.block(node).is_some_and(has_barrier) {
            break;
        }
        reached = info.successors.iter().copied().fold(reached, usize::max);
        let next = node + 1;
        let is_beside_start = cfg.block(next).is_some() && cfg.nodes[next].in_loop == own_loop;
        if reached == next && (is_beside_start || next == cfg.end() && own_loop.is_none()) {
            best = next;
        }
    }
    if cfg.block(start).is_some() { best } else { start }
}
