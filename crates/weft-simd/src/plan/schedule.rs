//! Partial linearisation (Moll and Hack, PLDI 2018): the order in which a tile visits blocks, and under which masks.
//!
//! Lanes that take a later edge wait there. Every edge leads to the earliest node at which any lane may be, so a
//! branch on which the tile agrees stays a branch. The order of nodes keeps dominance, so only phis need mending.

use std::collections::BTreeSet;

use weft_ir::cfg::{Cfg, Kind};
use weft_ir::effects;
use weft_llvm::names::*;

use super::control::{Control, LoopStrategy};

/// Fewer instructions than this run faster than a test for skipping them.
const SKIP_COST: usize = 8;
/// The instructions that a call or a division of real numbers counts as.
const SLOW_OPERATION: usize = 3;

#[derive(Clone, Default)]
pub struct Step {
    /// Where lanes may be waiting while this node runs.
    waiting: BTreeSet<usize>,
    /// The node whose mask this one has: itself, if it collects the lanes of its incoming edges.
    pub mask: usize,
    /// Whether the tile comes here only straight along one edge, with all its running lanes.
    pub direct: bool,
    /// Whether the node, and what it dominates, is skipped when no lane is on.
    pub guarded: bool,
    /// Whether a lane is on whenever the node's body runs.
    pub occupied: bool,
}

impl Step {
    /// The node to visit after sending lanes to `targets`.
    pub fn next(&self, targets: &[usize]) -> Option<usize> {
        targets.iter().chain(self.waiting.first()).min().copied()
    }
}

pub fn schedule(cfg: &Cfg, control: &Control) -> Vec<Step> {
    let mut steps = vec![Step::default(); cfg.nodes.len()];
    let worth_skipping = worth_skipping(cfg);
    while find_waiting(cfg, control, &mut steps, &worth_skipping) {}

    let waited_at: BTreeSet<_> = steps.iter().flat_map(|step| &step.waiting).copied().collect();
    steps[0].occupied = true;
    for (node, info) in cfg.nodes.iter().enumerate().skip(1) {
        let scope = &steps[info.scope];
        let straight = |&from: &usize| !control.diverges[from] && steps[from].mask == scope.mask;
        let direct = !waited_at.contains(&node) && info.predecessors.iter().all(straight);
        let inherits = match info.repeat {
            Some(_) => control.strategy(node) == LoopStrategy::Uniform,
            None => direct || cfg.follows_scope(node),
        };
        let alone = steps[node].waiting.is_empty();
        let mask = if alone {
            0
        } else if inherits {
            scope.mask
        } else {
            node
        };
        // A loop's entry and its `Repeat` are both guarded.
        let occupied = alone || info.repeat.is_some() || inherits && scope.occupied;
        let guarded = !occupied && worth_skipping[node];
        steps[node] = Step { mask, direct, guarded, occupied: occupied || guarded, ..steps[node].clone() };
    }
    steps
}

/// One pass over the nodes. Returns whether a loop's header learnt of more waiting lanes.
fn find_waiting(cfg: &Cfg, control: &Control, steps: &mut [Step], may_skip: &[bool]) -> bool {
    let mut again = false;
    for (node, info) in cfg.nodes.iter().enumerate() {
        let (waiting, diverges) = (steps[node].waiting.clone(), control.diverges[node]);
        let mut go = |targets: &[usize]| {
            let mut all = waiting.clone();
            all.extend(targets);
            if let Some(next) = all.pop_first() {
                steps[next].waiting.extend(all);
            }
        };
        if may_skip[node] {
            go(&[]);
        }
        if let Kind::Repeat(header) = info.kind {
            again |= !waiting.is_subset(&steps[header].waiting);
            steps[header].waiting.extend(waiting);
        } else {
            info.successors.chunks(if diverges { usize::MAX } else { 1 }).for_each(go);
        }
    }
    again
}

/// Loops and calls must not run without a lane; for the rest it is a matter of cost.
fn worth_skipping(cfg: &Cfg) -> Vec<bool> {
    let mut costs = vec![0usize; cfg.nodes.len()];
    for node in (0..cfg.end()).rev() {
        let info = &cfg.nodes[node];
        let own = match cfg.block(node).filter(|_| info.repeat.is_none()) {
            Some(block) => block
                .instructions()
                .into_iter()
                .map(|inst| match inst.opcode() {
                    Some(LLVMPHI | LLVMBr) => 0,
                    Some(LLVMFDiv | LLVMCall) if !effects::touches_memory(inst) => SLOW_OPERATION,
                    _ if effects::touches_memory(inst) || effects::is_division(inst) => SKIP_COST,
                    _ => 1,
                })
                .sum(),
            None => SKIP_COST,
        };
        costs[node] += own;
        // A latch is no dearer for the test that follows it.
        if node > 0 && cfg.block(node).is_some() {
            costs[info.scope] += costs[node];
        }
    }
    costs.into_iter().map(|cost| cost >= SKIP_COST).collect()
}
