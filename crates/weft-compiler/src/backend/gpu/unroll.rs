//! Asks for loops that index private arrays to be unrolled, past LLVM's usual limit.
//!
//! An array with constant indices lives in registers. Any other lives in the card's memory, which costs far more than
//! a long body does.

use std::collections::HashSet;

use weft_llvm::names::*;
use weft_llvm::{Block, Value};

/// A larger array would not fit the registers anyway.
const LARGEST_ARRAY: u64 = 512;

/// Returns whether it marked any loop. LLVM still leaves those whose trip count is unknown or very large.
pub fn request_for_private_arrays(function: Value, layout: weft_llvm::Layout) -> bool {
    let is_small = |inst: &Value| inst.is(LLVMAlloca) && layout.size(inst.allocated_type()) <= LARGEST_ARRAY;
    let mut addresses: Vec<_> = function.entry().instructions().into_iter().filter(is_small).collect();
    let mut indexing = HashSet::new();
    while let Some(address) = addresses.pop() {
        for user in address.users().into_iter().filter(|user| user.is(LLVMGetElementPtr)) {
            if user.operands()[1..].iter().any(|index| !index.is_constant()) {
                indexing.insert(user.block());
            }
            addresses.push(user);
        }
    }
    if indexing.is_empty() {
        return false;
    }
    let mut marked = false;
    for (latch, header) in back_edges(function) {
        let Some(branch) = latch.terminator().filter(|branch| !has_unroll_hint(*branch)) else { continue };
        if !body(latch, header).is_disjoint(&indexing) {
            let hints = ["llvm.loop.unroll.enable", "llvm.loop.unroll.runtime.disable"];
            let hints = hints.map(|hint| Value::md_node(&[Value::md_string(hint)]));
            branch.set_metadata("llvm.loop", Some(Value::md_loop(&hints)));
            marked = true;
        }
    }
    marked
}

fn has_unroll_hint(branch: Value) -> bool {
    let hints = branch.metadata("llvm.loop").map(Value::md_members).unwrap_or_default();
    let mut names = hints.into_iter().skip(1).filter_map(|hint| hint.md_members().first()?.as_md_string());
    names.any(|name| name.starts_with("llvm.loop.unroll."))
}

fn back_edges(function: Value) -> Vec<(Block, Block)> {
    let start = function.entry();
    let (mut edges, mut seen, mut open) = (Vec::new(), HashSet::from([start]), HashSet::from([start]));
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

fn body(latch: Block, header: Block) -> HashSet<Block> {
    let (mut blocks, mut pending) = (HashSet::from([header]), vec![latch]);
    while let Some(block) = pending.pop() {
        if blocks.insert(block) {
            pending.extend(block.predecessors());
        }
    }
    blocks
}
