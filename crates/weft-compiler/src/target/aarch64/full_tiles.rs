//! Copies the code under a test of bounds, for the tiles that lie wholly inside them.
//!
//! Nearly all tiles pass `if (i < n)` with every lane. Their copy has no masks, so its accesses need no test for each
//! vector, move in pairs, and interleave.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_ir::cfg::reverse_post_order;
use weft_ir::edit;
use weft_llvm::names::*;
use weft_llvm::{Block, Builder, Type, Value};

use super::lanes::splat_of;
use super::masks::MaskTest;

/// The most instructions that are copied, and the most guards that are tried, in one function.
const MAX_COPIED: usize = 8000;
const MAX_GUARDS: usize = 32;
const FULL_TO_PARTIAL: [i32; 2] = [15, 1];

/// Needs masks as the vectoriser left them. Of nested guards only the outer one gets a copy.
pub fn copy_guarded_code(function: Value) {
    let (mut budget, mut copied) = (MAX_COPIED, FxHashSet::default());
    let blocks = reverse_post_order(function.entry(), Block::successors);
    for guard in blocks.into_iter().filter_map(Guard::of).take(MAX_GUARDS) {
        if copied.contains(&guard.branch.block()) {
            continue;
        }
        let region = dominated_by(guard.body);
        let instructions: Vec<_> = region.iter().flat_map(|block| block.instructions()).collect();
        if instructions.len() <= budget && instructions.iter().any(|&inst| moves_under_a_mask(inst)) {
            budget -= instructions.len();
            guard.copy(&region);
            copied.extend(region);
        }
    }
}

fn moves_under_a_mask(inst: Value) -> bool {
    inst.called_intrinsic().is_some_and(|name| name.starts_with("llvm.masked."))
        || MaskTest::of(inst).is_some_and(|test| test.of_all)
}

/// A branch that skips `body` if no lane of the tile is on.
struct Guard {
    branch: Value,
    body: Block,
    /// One for each vector of the tile.
    masks: Vec<Value>,
}

impl Guard {
    fn of(block: Block) -> Option<Self> {
        let branch = block.terminator().filter(|end| end.is(LLVMBr))?;
        let condition = branch.condition()?;
        let test = MaskTest::of(condition).filter(|test| !test.of_all && condition.int_predicate() == LLVMIntNE)?;
        let (body, mut masks, mut pending) = (branch.successors()[0], Vec::new(), vec![test.mask]);
        while let Some(mask) = pending.pop() {
            if mask.is(LLVMOr) && mask.users().len() == 1 {
                pending.extend(mask.operands());
            } else {
                masks.push(mask);
            }
        }
        let has_one_entry = body.predecessors().len() == 1 && body.phis().is_empty();
        (has_one_entry && only_test_bounds(&masks)).then_some(Self { branch, body, masks })
    }

    fn copy(&self, region: &[Block]) {
        let mut map: FxHashMap<_, _> = self.masks.iter().map(|&mask| (mask, mask.ty().ones())).collect();
        let copies = edit::copy_blocks(region, self.branch.function(), &mut map);
        // What the region computes leaves it only through phis, since it holds all the blocks that it dominates.
        let mut exits: Vec<_> = region.iter().flat_map(|block| block.successors()).collect();
        let mut seen: FxHashSet<_> = region.iter().copied().collect();
        exits.retain(|&exit| seen.insert(exit));
        for phi in exits.into_iter().flat_map(Block::phis) {
            for (value, from) in phi.incoming() {
                if let Some(from) = map.get(&from.as_value()).and_then(|copy| copy.as_block()) {
                    phi.add_incoming(map.get(&value).copied().unwrap_or(value), from);
                }
            }
        }
        let partial = self.branch.block();
        let head = partial.split_off_head(self.branch);
        head.terminator().inspect(|end| end.erase());
        let build = Builder::at_end(head);
        let joined = self.masks.iter().copied().reduce(|a, b| build.and(a, b)).expect("a tile has a vector");
        let bits = build.bitcast(joined, Type::int(joined.ty().count() as u32));
        edit::weigh(build.cond_br(build.icmp(LLVMIntEQ, bits, bits.ty().ones()), copies[0], partial), FULL_TO_PARTIAL);
    }
}

/// Whether lanes differ in `masks` only by where they lie, and no lane is picked out by an equality.
fn only_test_bounds(masks: &[Value]) -> bool {
    let (mut pending, mut seen) = (masks.to_vec(), FxHashSet::default());
    while let Some(value) = pending.pop() {
        if !value.ty().is_vector() || value.is_constant() || splat_of(value).is_some() || !seen.insert(value) {
            continue;
        }
        match value.opcode() {
            Some(LLVMICmp) if !matches!(value.int_predicate(), LLVMIntEQ | LLVMIntNE) => {}
            Some(LLVMAnd | LLVMOr | LLVMXor | LLVMSelect) if value.ty().element() == Type::i1() => {}
            Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMOr | LLVMSExt | LLVMZExt | LLVMTrunc | LLVMFreeze) => {}
            _ => return false,
        }
        pending.extend(value.operands());
    }
    true
}

/// The blocks that only `first` leads to, itself included, each before those that it dominates.
fn dominated_by(first: Block) -> Vec<Block> {
    let stop_at_first = |block: Block| if block == first { Vec::new() } else { block.successors() };
    let others: FxHashSet<_> = reverse_post_order(first.function().entry(), stop_at_first).into_iter().collect();
    reverse_post_order(first, |block| block.successors().into_iter().filter(|next| !others.contains(next)).collect())
}
