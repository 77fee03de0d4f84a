//! Keeps a warp in step round the accesses that may rely on it.
//!
//! Since Volta, lanes that a branch has parted need not meet again. So each [`Primitive::InStep`] waits for the members
//! of its block, and so does each place where a branch round one ends.

use rustc_hash::FxHashSet;
use weft_ir::cfg::Cfg;
use weft_ir::{Primitive, primitive};
use weft_llvm::{Block, Builder, Module, Value};

use super::uniform::Varying;

/// Adds the calls at the ends of branches, and gives all blocks that have one. Needs loops in canonical form.
pub fn rejoin(module: &Module, entry: Value) -> Vec<Block> {
    let Some(cfg) = Cfg::new(entry) else { return Vec::new() };
    let (varying, writers) = (Varying::find(&cfg), blocks(entry));
    let mut joins = FxHashSet::default();
    for writer in writers.iter().filter_map(|&block| cfg.node_of(block)) {
        let next = |&node: &usize| Some(cfg.nodes[node].post_dominator).filter(|&next| node < next && next < cfg.end());
        let ends_a_branch = |&node: &usize| {
            let start = cfg.nodes[node].scope;
            start < writer && (start..node).any(|branch| varying.branches_at(&cfg, branch))
        };
        joins.extend(std::iter::successors(next(&writer), next).filter(ends_a_branch));
    }
    for (_, block) in cfg.blocks().filter(|(node, _)| joins.contains(node)) {
        Primitive::InStep.call(module, &Builder::at_start(block), &[]);
    }
    blocks(entry)
}

pub fn blocks(function: Value) -> Vec<Block> {
    let calls = primitive::calls_in(function).into_iter().filter(|&(_, found)| found == Primitive::InStep);
    let mut blocks: Vec<_> = calls.map(|(call, _)| call.block()).collect();
    blocks.dedup();
    blocks
}
