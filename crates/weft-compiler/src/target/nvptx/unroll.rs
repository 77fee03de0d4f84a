//! Asks LLVM to unroll loops past its usual limits, where that pays on this card.

use rustc_hash::FxHashSet;
use weft_ir::loops;
use weft_llvm::names::*;
use weft_llvm::{Block, Builder, Layout, Type, Value};

/// A larger array would not fit the registers anyway.
const LARGEST_ARRAY: u64 = 512;
/// The instructions that an unrolled body may have.
const LONGEST_BODY: usize = 512;
const MOST_COPIES: usize = 16;

/// A loop, with one of its branches back to the header.
struct Loop {
    branch: Value,
    header: Block,
    blocks: FxHashSet<Block>,
}

/// Marks the loops that index private arrays for full unrolling, and returns whether there were any. An array with
/// constant indices lives in registers; any other lives in the card's memory, which costs far more than a long body.
///
/// LLVM still leaves those whose trip count is unknown or very large.
pub fn request_for_private_arrays(function: Value, layout: Layout) -> bool {
    let is_small = |inst: &Value| inst.is(LLVMAlloca) && layout.size(inst.allocated_type()) <= LARGEST_ARRAY;
    let mut addresses: Vec<_> = function.entry().instructions().into_iter().filter(is_small).collect();
    let mut indexing = FxHashSet::default();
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
    let mut chosen = loops(function);
    chosen.retain(|each| !each.has_hint() && !each.blocks.is_disjoint(&indexing));
    chosen.iter().for_each(|each| each.hint(&[hint("enable", &[]), hint("runtime.disable", &[])]));
    !chosen.is_empty()
}

/// Marks innermost loops that count to a constant for partial unrolling. A thread issues its instructions in order,
/// so only the loads within one body overlap.
pub fn request_for_counted_loops(function: Value) {
    let all = loops(function);
    let is_innermost = |each: &&Loop| all.iter().filter(|other| each.blocks.contains(&other.header)).count() == 1;
    for each in all.iter().filter(is_innermost) {
        let body: Vec<_> = function
            .blocks()
            .into_iter()
            .filter(|block| each.blocks.contains(block))
            .flat_map(Block::instructions)
            .collect();
        body.iter().for_each(|&inst| each.split_address(inst));
        let copies = (LONGEST_BODY / body.len()).min(MOST_COPIES);
        if copies > 1 && !each.has_hint() && each.is_counted() {
            each.hint(&[hint("count", &[Value::i32(1 << copies.ilog2())])]);
        }
    }
}

fn hint(name: &str, values: &[Value]) -> Value {
    Value::md_node(&[&[Value::md_string(&format!("llvm.loop.unroll.{name}"))], values].concat())
}

impl Loop {
    fn has_hint(&self) -> bool {
        let hints = self.branch.metadata("llvm.loop").map(Value::md_members).unwrap_or_default();
        let mut names = hints.into_iter().skip(1).filter_map(|hint| hint.md_members().first()?.as_md_string());
        names.any(|name| name.starts_with("llvm.loop.unroll."))
    }

    fn hint(&self, hints: &[Value]) {
        self.branch.set_metadata("llvm.loop", Some(Value::md_loop(hints)));
    }

    fn defines(&self, value: Value) -> bool {
        value.is_instruction() && self.blocks.contains(&value.block())
    }

    fn is_counted(&self) -> bool {
        let exits = self.blocks.iter().flat_map(|block| block.successors()).filter(|to| !self.blocks.contains(to));
        let test = self.branch.condition().filter(|test| test.is(LLVMICmp));
        exits.count() == 1 && test.is_some_and(|test| test.operand(1).is_constant())
    }

    /// Rewrites `base[outer + inner]`, with a 32-bit sum that does not wrap, as `(base + outer)[inner]`. The copies of
    /// an unrolled access then differ by constants, which cost no instruction.
    fn split_address(&self, address: Value) {
        if !address.is(LLVMGetElementPtr) || address.operand_count() != 2 || self.defines(address.operand(0)) {
            return;
        }
        let index = address.operand(1);
        if !(index.is(LLVMSExt) || index.is(LLVMZExt)) {
            return;
        }
        let sum = index.operand(0);
        let signed = (index.is(LLVMSExt) || index.is_non_negative()) && sum.is_nsw();
        let exact = sum.is_disjoint() || sum.is(LLVMAdd) && (signed || index.is(LLVMZExt) && sum.is_nuw());
        if !exact || self.defines(sum.operand(0)) == self.defines(sum.operand(1)) {
            return;
        }
        let build = Builder::before(address);
        let extension = if signed || index.is(LLVMSExt) { LLVMSExt } else { LLVMZExt };
        let mut terms = sum.operands();
        terms.sort_by_key(|&term| self.defines(term));
        let step = |base, term| build.gep(address.gep_source(), base, &[build.cast(extension, term, Type::i64())]);
        address.replace_uses(terms.into_iter().fold(address.operand(0), step));
    }
}

fn loops(function: Value) -> Vec<Loop> {
    let by_branch = |each: loops::Loop| {
        let branches = each.latches.iter().filter_map(|latch| latch.terminator());
        branches.map(|branch| Loop { branch, header: each.header, blocks: each.blocks.clone() }).collect::<Vec<_>>()
    };
    loops::innermost_first(function).into_iter().flat_map(by_branch).collect()
}
