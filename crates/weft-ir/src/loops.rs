//! The loops of a function in any form. [`crate::cfg`] says more, but needs LLVM's canonical one.

use rustc_hash::FxHashSet;
use weft_llvm::{Block, Value};

pub struct Loop {
    pub header: Block,
    /// The blocks that branch back to the header.
    pub latches: Vec<Block>,
    /// The header, and the blocks that lead back to it.
    pub blocks: FxHashSet<Block>,
}

/// The loops that have one entry, each before those that contain it.
pub fn innermost_first(function: Value) -> Vec<Loop> {
    let mut edges = back_edges(function);
    let mut loops = Vec::new();
    while let Some(&(_, header)) = edges.first() {
        let latches: Vec<_> = edges.extract_if(.., |&mut (_, to)| to == header).map(|(latch, _)| latch).collect();
        loops.push(Loop { header, blocks: body(header, &latches), latches });
    }
    loops.retain(|each| !each.blocks.contains(&function.entry()));
    loops.sort_by_key(|each| each.blocks.len());
    loops
}

fn back_edges(function: Value) -> Vec<(Block, Block)> {
    let start = function.entry();
    let (mut edges, mut seen, mut open) = (Vec::new(), FxHashSet::from_iter([start]), FxHashSet::from_iter([start]));
    let mut path = vec![(start, start.successors())];
    while let Some((block, successors)) = path.last_mut() {
        match successors.pop() {
            Some(next) if open.contains(&next) => edges.push((*block, next)),
            Some(next) if seen.insert(next) => {
                open.insert(next);
                path.push((next, next.successors()));
            }
            Some(_) => {}
            None => {
                open.remove(block);
                path.pop();
            }
        }
    }
    edges
}

fn body(header: Block, latches: &[Block]) -> FxHashSet<Block> {
    let (mut blocks, mut pending) = (FxHashSet::from_iter([header]), latches.to_vec());
    while let Some(block) = pending.pop() {
        if blocks.insert(block) {
            pending.extend(block.predecessors());
        }
    }
    blocks
}
