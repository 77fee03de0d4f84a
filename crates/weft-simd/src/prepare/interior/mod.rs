//! Gives the inside of a launch code without border tests.
//!
//! `x < width`, `clamp(x - 1, 0, last)` and their like come out the same way for most tiles. Each span between barriers
//! gets a copy in which they are decided, so that it has no masks and its strides are proven. Every work-item makes
//! the tests up front, and a tile takes the copy only if all of them pass: a wrong expectation costs only time.

mod decide;
mod samples;
mod span;
mod strides;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_ir::cfg::Cfg;
use weft_ir::edit::uses;
use weft_ir::{Primitive, edit};
use weft_llvm::names::*;
use weft_llvm::{Block, Builder, Module, Value};

use self::samples::Samples;
use self::span::Span;
pub use self::strides::split_last_iterations;
use crate::analysis::primitive::waits_in;
use crate::options::{Launch, Options};

/// The most instructions that are copied in one kernel.
const MAX_COPIED: usize = 2000;

/// Needs loops in canonical form. Leaves variables to promote and dead blocks. Returns whether a copy is in use.
pub fn add_copies(module: &Module, function: Value, launch: Launch, options: &Options) -> bool {
    for (barrier, _) in waits_in(function) {
        barrier.block().split_off_head(barrier);
        barrier.next().inspect(|&next| _ = barrier.block().split_off_head(next));
    }
    let Some(cfg) = Cfg::new(function) else { return false };
    let (mut budget, mut changed) = (MAX_COPIED, false);
    for span in span::find(&cfg) {
        let mut samples = Samples::new(launch, options);
        let size = span.instructions().count();
        if size <= budget && span.instructions().any(|inst| decide::is_candidate(inst, &mut samples)) {
            budget -= size;
            changed |= add_copy(module, span, &mut samples);
        }
    }
    changed
}

fn add_copy(module: &Module, span: Span, samples: &mut Samples) -> bool {
    let (start, function) = (span.blocks[0], span.blocks[0].function());
    let first = start.instructions().into_iter().find(|inst| !inst.is(LLVMPHI) && !inst.is(LLVMAlloca));
    let guard = start.split_off_head(first.expect("a block has a terminator"));
    let entry = guard.terminator().expect("it was just made");
    hoist_shared_arithmetic(&span, entry);

    let mut copies = FxHashMap::default();
    let inside = edit::copy_blocks(&span.blocks, function, &mut copies);
    join(&span, &inside, &copies);
    let build = Builder::before(entry);
    let holds = decide::settle(&inside, &build, samples);
    let at_border = holds.map_or(Value::bool(true), |holds| Primitive::Any.call(module, &build, &[build.not(holds)]));
    build.cond_br(at_border, start, inside[0]);
    entry.erase();
    holds.is_some()
}

/// Lets the code after a span take its values from either the span or its copy, whose blocks are `inside`.
fn join(span: &Span, inside: &[Block], copies: &FxHashMap<Value, Value>) {
    let Some(end) = span.end else { return };
    let copy_of = |value: Value| copies.get(&value).copied().unwrap_or(value);
    for phi in end.phis() {
        for (value, from) in phi.incoming() {
            let position = span.blocks.iter().position(|&block| block == from);
            position.inspect(|&position| phi.add_incoming(copy_of(value), inside[position]));
        }
    }
    for value in span.instructions() {
        let uses = uses(value).into_iter().filter(|&(_, _, at)| !span.contains(at) && !inside.contains(&at.block()));
        let uses: Vec<_> = uses.collect();
        if uses.is_empty() {
            continue;
        }
        let variable = edit::variable(end.function(), value.ty());
        [value, copy_of(value)].into_iter().for_each(|version| _ = Builder::after(version).store(version, variable));
        // A phi that names one block twice needs the same value both times.
        let mut loads = FxHashMap::default();
        for (user, index, at) in uses {
            user.set_operand(index, *loads.entry(at).or_insert_with(|| Builder::before(at).load(value.ty(), variable)));
        }
    }
}

/// Moves what later spans use of the arithmetic on ids to `before`, so that it stays arithmetic and becomes no phi.
fn hoist_shared_arithmetic(span: &Span, before: Value) {
    let mut pending: Vec<_> = span.instructions().filter(|&inst| span.is_used_outside(inst)).collect();
    let mut hoisted = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if span.contains(value) && samples::is_plain_arithmetic(value, span) && hoisted.insert(value) {
            pending.extend(value.operands());
        }
    }
    let build = Builder::before(before);
    let in_order: Vec<_> = span.instructions().filter(|inst| hoisted.contains(inst)).collect();
    in_order.into_iter().for_each(|inst| build.move_here(inst));
}
