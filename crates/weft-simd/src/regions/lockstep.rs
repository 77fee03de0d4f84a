//! One loop over the group range for each region, for tiles that all meet the same barriers.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_ir::cfg::reverse_post_order;
use weft_ir::edit;
use weft_llvm::names::*;
use weft_llvm::{Block, Builder, Type, Value};

use super::Resume;
use super::walk::{Space, Walk};

/// Regions copy the blocks that they share. This bounds the growth.
const MAX_GROWTH: usize = 4;

/// The blocks of each region, its start first. `None` if they share too many.
pub fn regions(function: Value, resumes: &[Resume]) -> Option<Vec<Vec<Block>>> {
    let starts: FxHashSet<_> = resumes.iter().map(|resume| resume.block).collect();
    let onward = |block: Block| block.successors().into_iter().filter(|next| !starts.contains(next)).collect();
    let all = [function.entry()].into_iter().chain(resumes.iter().map(|resume| resume.block));
    let regions: Vec<_> = all.map(|start| reverse_post_order(start, onward)).collect();
    let size = regions.iter().flatten().map(|block| block.instructions().len()).sum::<usize>();
    (size <= 1000 + MAX_GROWTH * function.instructions().len()).then_some(regions)
}

/// The old blocks are left unreachable.
pub fn emit(function: Value, space: &Space, regions: &[Vec<Block>], shared: &[Value]) {
    let build = Builder::at_end(edit::prepend_entry(function));
    let shared: FxHashSet<_> = shared.iter().copied().collect();
    let number: FxHashMap<_, _> = regions.iter().map(|region| region[0]).zip(0..).collect();
    // The last is where the function returns.
    let starts: Vec<_> = (0..=regions.len()).map(|_| function.append_block("")).collect();
    build.br(starts[0]);

    for (region, &start) in regions.iter().zip(&starts) {
        build.seek_end(start);
        // Each tile starts from the values that the last region left, and the last tile's stay.
        let stores = region.iter().flat_map(|block| block.instructions()).filter(|inst| inst.is(LLVMStore));
        let changed = stores.map(|store| store.operand(1)).filter(|variable| shared.contains(variable));
        let before: Vec<_> =
            changed.map(|variable| (build.load(variable.allocated_type(), variable), variable)).collect();
        let walk = Walk::open(space, &build);
        before.into_iter().for_each(|(value, variable)| _ = build.store(value, variable));

        let body = edit::copy_blocks(region, function, &mut FxHashMap::default());
        walk.enter(&body);
        build.br(body[0]);
        let done = function.append_block("");
        let mut exits = Vec::new();
        for (&block, &original) in body.iter().zip(region) {
            if let [next] = original.successors()[..]
                && let (Some(&next), Some(end)) = (number.get(&next), block.terminator())
            {
                end.set_successor(0, done);
                exits.push((next, block));
            }
        }
        exits.extend(edit::redirect_returns(&body, done).into_iter().map(|block| (regions.len(), block)));

        build.seek_end(done);
        if exits.is_empty() {
            walk.close(&build);
            build.unreachable();
            continue;
        }
        let next = build
            .phi(Type::i32(), &exits.iter().map(|&(next, from)| (Value::i32(next as i32), from)).collect::<Vec<_>>());
        walk.close(&build);
        let mut targets: Vec<_> = exits.iter().map(|exit| exit.0).collect();
        targets.sort_unstable();
        targets.dedup();
        let cases: Vec<_> = targets[1..].iter().map(|&target| (Value::i32(target as i32), starts[target])).collect();
        build.switch(next, starts[targets[0]], &cases);
    }
    Builder::at_end(starts[regions.len()]).ret(None);
}
