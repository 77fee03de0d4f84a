//! Lets a loop that strides over the whole launch run without masks, for as long as all lanes go on.
//!
//! In `for (i = id; i < n; i += size)` the lanes of a tile part only in the last iteration. So a copy of the loop runs
//! until the first of them is done, and the loop itself takes what is left.

use rustc_hash::FxHashMap;
use weft_ir::cfg::Cfg;
use weft_ir::{Primitive, edit};
use weft_llvm::names::*;
use weft_llvm::{Block, Builder, Module, Value};

use crate::analysis::rare::rare_nodes;
use crate::analysis::shape::{Shapes, Sources};

/// The most instructions of a loop that is copied.
const MAX_BODY: usize = 400;
/// A constant step must be this many times the distance between two lanes.
const LEAST_ITEMS_PER_STEP: i64 = 32;

/// Needs LCSSA form, which it does not keep.
pub fn split_last_iterations(module: &Module, function: Value) -> bool {
    let Some(cfg) = Cfg::new(function) else { return false };
    let shapes = Shapes::new(&cfg, module.layout(), 0, []);
    let (mut found, mut done_up_to, rare) = (Vec::new(), 0, rare_nodes(&cfg));
    for (header, repeat) in cfg.loops() {
        let blocks: Vec<_> = (header..repeat).filter_map(|node| cfg.block(node)).collect();
        if header >= done_up_to && !rare[header] && strides_over_launch(&blocks, &shapes) {
            found.push(blocks);
            done_up_to = repeat;
        }
    }
    found.iter().for_each(|blocks| add_unmasked_copy(module, blocks));
    !found.is_empty()
}

fn strides_over_launch(blocks: &[Block], shapes: &Shapes) -> bool {
    let (latch, others) = blocks.split_last().expect("a loop has a header");
    let Some(test) = latch.terminator().filter(|end| end.is(LLVMBr)).and_then(Value::condition) else { return false };
    if !test.is(LLVMICmp) || !shapes.of(test.operand(1)).is_uniform() {
        return false;
    }
    // LLVM may test the counter before its step, and only its low half.
    let tested = if test.operand(0).is(LLVMTrunc) { test.operand(0).operand(0) } else { test.operand(0) };
    let next_of = |phi: Value| phi.incoming_from(*latch).filter(|next| next.is(LLVMAdd) && next.operand(0) == phi);
    let mut counters = blocks[0].phis().into_iter().filter_map(next_of);
    let Some(next) = counters.find(|&next| [next, next.operand(0)].contains(&tested)) else { return false };
    let step = next.operand(1);
    let lane_step = shapes.of(next).step().unwrap_or(1);
    let is_long = step.as_int().is_none_or(|step| step >= lane_step.saturating_mul(LEAST_ITEMS_PER_STEP));
    let instructions = || blocks.iter().flat_map(|block| block.instructions());
    lane_step > 0
        && is_long
        && shapes.of(step).is_uniform()
        && !shapes.of(test).sources.meets(Sources::MEMORY)
        && latch.successors().contains(&blocks[0])
        && latch.successors().iter().any(|to| !blocks.contains(to))
        && others.iter().flat_map(|block| block.successors()).all(|to| blocks.contains(&to))
        && instructions().count() <= MAX_BODY
        && !instructions().any(|inst| Primitive::of(inst).is_some_and(Primitive::suspends))
}

fn add_unmasked_copy(module: &Module, blocks: &[Block]) {
    let (header, latch, function) = (blocks[0], blocks[blocks.len() - 1], blocks[0].function());
    let preheader = header.predecessors().into_iter().find(|from| !blocks.contains(from));
    let preheader = preheader.expect("a loop has a way in");
    let mut copies = FxHashMap::default();
    let fast = edit::copy_blocks(blocks, function, &mut copies);
    let copy_of = |value: Value| copies.get(&value).copied().unwrap_or(value);
    let (back_edge, parting) = (latch.terminator().expect("it branches"), function.append_block(""));
    let repeats_if = back_edge.successors()[0] == header;
    let exit = back_edge.successors()[usize::from(repeats_if)];

    preheader.terminator().inspect(|entry| entry.replace_operand(header.as_value(), fast[0].as_value()));
    exit.phis().into_iter().for_each(|phi| phi.add_incoming(copy_of(phi.operand(0)), parting));
    let resume = |phi: Value| {
        let [start, next] = [preheader, latch].map(|from| phi.incoming_from(from).expect("it has two edges"));
        copy_of(phi).add_incoming(start, preheader);
        (phi, Builder::before(phi).phi(phi.ty(), &[(copy_of(next), parting), (next, latch)]))
    };
    let resumed: Vec<_> = header.phis().into_iter().map(resume).collect();
    resumed.into_iter().for_each(|(old, new)| old.replace_and_erase(new));

    let (build, test) = (Builder::before(copy_of(back_edge)), copy_of(back_edge).operand(0));
    let is_done = if repeats_if { build.not(test) } else { test };
    build.cond_br(Primitive::Any.call(module, &build, &[is_done]), parting, fast[0]);
    copy_of(back_edge).erase();
    Builder::at_end(parting).cond_br(is_done, exit, header);
}
