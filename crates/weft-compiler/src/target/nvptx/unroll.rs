//! Asks LLVM to unroll loops past its usual limits, where that pays on this card.

use rustc_hash::FxHashSet;
use weft_ir::{effects, loops};
use weft_llvm::names::*;
use weft_llvm::{Block, Builder, Layout, Type, Value};

use super::choices::Choices;
use super::size;
use super::spaces::GLOBAL;

/// A larger array would not fit the registers anyway.
const LARGEST_ARRAY: u64 = 1024;
/// The instructions that an unrolled body may have. One that waits for global memory gains more, and may have twice that.
const LONGEST_BODY: usize = 512;
const MOST_COPIES: usize = 16;
/// For a loop that may end in any iteration, where each copy keeps its test.
const COPIES_WITH_EXITS: usize = 4;

/// A loop, with one of its branches back to the header.
struct Loop {
    branch: Value,
    header: Block,
    blocks: FxHashSet<Block>,
}

/// Marks the loops whose counters index private arrays for full unrolling, and returns whether there were any. An array
/// with constant indices lives in registers; any other lives in the card's memory, which costs far more than a long body.
///
/// LLVM still leaves those whose trip count is unknown or very large. A loop that only surrounds such an access is left
/// alone: it gains nothing, and would outgrow the instruction cache.
pub fn request_for_private_arrays(function: Value, layout: Layout) -> bool {
    let is_small = |inst: &Value| inst.is(LLVMAlloca) && layout.size(inst.allocated_type()) <= LARGEST_ARRAY;
    let arrays = function.entry().instructions().into_iter().filter(is_small);
    let may_fold = |sources: &FxHashSet<Value>| !sources.iter().any(|&source| is_known_only_when_running(source));
    let mut deciding: FxHashSet<_> = arrays.map(|array| sources(indices(array))).filter(may_fold).flatten().collect();
    if deciding.is_empty() {
        return false;
    }
    let mut has_marked = false;
    for each in loops(function) {
        if !each.has_hint() && each.header.phis().iter().any(|phi| deciding.contains(phi)) {
            each.hint(&[hint("enable", &[]), hint("runtime.disable", &[])]);
            // Its count may be that of a loop round it.
            deciding.extend(sources(each.exits().filter_map(Value::condition).collect()));
            has_marked = true;
        }
    }
    has_marked
}

fn indices(array: Value) -> Vec<Value> {
    let (mut addresses, mut indices) = (vec![array], Vec::new());
    while let Some(address) = addresses.pop() {
        for user in address.users().into_iter().filter(|user| user.is(LLVMGetElementPtr)) {
            indices.extend(&user.operands()[1..]);
            addresses.push(user);
        }
    }
    indices
}

/// The given values and all that they are computed from, without constants.
fn sources(mut pending: Vec<Value>) -> FxHashSet<Value> {
    let mut found = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if !value.is_constant() && found.insert(value) && value.is_instruction() {
            pending.extend(value.operands());
        }
    }
    found
}

/// A load from a table or from a private array may become a constant, once its own index is one.
fn is_known_only_when_running(value: Value) -> bool {
    value.is_argument() || value.called_intrinsic().is_some_and(|name| name.starts_with("llvm.nvvm."))
}

/// How far innermost loops are unrolled.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    /// Not at all, which takes the fewest registers.
    Flat,
    Usual,
    /// Twice as long, and also where the count is not known, which pays if that is high.
    Deep,
}

/// Marks innermost loops for partial unrolling. A thread issues its instructions in order, so only the loads within one
/// body overlap.
pub fn request_for_innermost_loops(function: Value, choices: &mut Choices) {
    let all = loops(function);
    let is_innermost = |each: &&Loop| all.iter().filter(|other| each.blocks.contains(&other.header)).count() == 1;
    let (blocks, mut open) = (function.blocks(), Vec::new());
    for each in all.iter().filter(is_innermost) {
        let own = blocks.iter().copied().filter(|block| each.blocks.contains(block));
        let body: Vec<_> = own.flat_map(Block::instructions).collect();
        body.iter().for_each(|&inst| each.split_address(inst));
        open.extend((!each.has_hint()).then_some((each, body)));
    }
    let plan = |depth| open.iter().map(|(each, body)| each.copies(body, depth)).collect::<Vec<_>>();
    let usual = plan(Depth::Usual);
    let mut others = [Depth::Deep, Depth::Flat].map(plan).into_iter().filter(|other| *other != usual);
    let chosen = others.find(|_| choices.offer()).unwrap_or(usual);
    for ((each, _), copies) in open.iter().zip(chosen) {
        match copies {
            Some(1) => each.hint(&[hint("disable", &[])]),
            Some(copies) => each.hint(&[hint("count", &[Value::i32(copies as i32)])]),
            None => {}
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

    /// The branches that may leave it.
    fn exits(&self) -> impl Iterator<Item = Value> {
        let leaves = |end: &Value| end.successors().iter().any(|to| !self.blocks.contains(to));
        self.blocks.iter().filter_map(|block| block.terminator()).filter(leaves)
    }

    /// `None` leaves it to LLVM.
    fn copies(&self, body: &[Value], depth: Depth) -> Option<usize> {
        let fetches = body.iter().any(|inst| inst.is(LLVMLoad) && inst.operand(0).ty().address_space() == GLOBAL);
        let longest = LONGEST_BODY << (u32::from(fetches) + u32::from(depth == Depth::Deep));
        let fitting = longest / body.iter().copied().map(size::instructions).sum::<usize>();
        let test = self.branch.condition().filter(|_| self.exits().count() == 1);
        let is_count = |test: Value| test.is(LLVMICmp) && test.operand(1).is_constant();
        let most = match test? {
            _ if depth == Depth::Flat => 1,
            test if is_count(test) => MOST_COPIES,
            _ if body.iter().any(|&inst| effects::is_shared_access(inst)) => return None,
            test if test.is(LLVMICmp) && depth == Depth::Deep && fetches => MOST_COPIES,
            test if test.is_instruction() && test.operands().into_iter().any(is_count) => COPIES_WITH_EXITS,
            _ => return None,
        };
        (fitting > 1).then(|| 1 << fitting.min(most).ilog2())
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
