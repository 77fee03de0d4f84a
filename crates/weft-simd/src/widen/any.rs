//! Answers [`weft_ir::Primitive::Any`]. It may say yes without need, which only sends the tile down the rare path.

use weft_llvm::names::*;
use weft_llvm::{IntPredicate, Value};

use super::mask::{self, Mask};
use super::values::Values;
use crate::analysis::shape::Sources;

/// The most logical operations that are looked through.
const MAX_DEPTH: u32 = 64;

pub fn emit(values: &mut Values, vote: Value) -> Value {
    let code = values.code;
    if code.tile.agrees_on(values.shape(vote)) {
        return values.scalar(vote, 0);
    }
    let mut alternatives = Vec::new();
    split(vote, true, MAX_DEPTH, &mut alternatives);
    let (mut any, mut votes) = (Value::bool(false), Mask { parts: Vec::new(), occupied: false });
    let (by_ends, by_lanes): (Vec<_>, Vec<_>) =
        alternatives.into_iter().partition(|&(test, _)| shows_at_ends(values, test));
    for (test, truth) in by_ends {
        for part in code.tile.leaders(values.shape(test).sources) {
            any = code.build.or(code.build.freeze(at_ends(values, test, truth, part)), any);
        }
    }
    if by_lanes.is_empty() {
        return any;
    }
    for part in 0..code.tile.parts() {
        let add = |all, &(test, truth): &(Value, bool)| {
            let lanes = code.build.freeze(values.vector(test, part));
            code.build.or(if truth { lanes } else { code.build.not(lanes) }, all)
        };
        let all = by_lanes.iter().fold(code.mask_type().zero(), add);
        votes.parts.push(mask::and(&code.build, values.mask.parts[part], all));
    }
    code.build.or(votes.any_of(code, Sources::NONE, 0), any)
}

/// Finds tests, of which one has its truth value wherever `value` is `truth`.
fn split(value: Value, truth: bool, depth: u32, found: &mut Vec<(Value, bool)>) {
    let is_not = value.is(LLVMXor) && value.operand(1) == Value::bool(true);
    let is_either = value.is(if truth { LLVMOr } else { LLVMAnd });
    if depth > 0 && (is_not || value.is(LLVMFreeze)) {
        split(value.operand(0), truth != is_not, depth - 1, found);
    } else if depth > 0 && is_either && found.len() < MAX_DEPTH as usize {
        value.operands().into_iter().for_each(|side| split(side, truth, depth - 1, found));
    } else {
        found.push((value, truth));
    }
}

/// Whether the first and the last lane of a vector tell what `test` gives in all.
fn shows_at_ends(values: &Values, test: Value) -> bool {
    let is_ordered = || !matches!(test.int_predicate(), LLVMIntEQ | LLVMIntNE);
    values.shape(test).is_uniform() || test.is(LLVMICmp) && is_ordered() && span(values, test).is_some()
}

/// How far a comparison's first operand rises over a vector, if the second stands still.
fn span(values: &Values, test: Value) -> Option<i64> {
    let (left, last_lane) = (test.operand(0), i64::from(values.code.tile.lanes) - 1);
    let span = values.shape(left).step()?.checked_mul(last_lane)?;
    let is_short = left.ty().is_int() && left.ty().bits() >= 32 && (0..1 << 30).contains(&span);
    (is_short && values.shape(test.operand(1)).is_uniform()).then_some(span)
}

/// Whether `test` may be `truth` in some lane of `part`, be it on or off.
fn at_ends(values: &Values, test: Value, truth: bool, part: usize) -> Value {
    let build = &values.code.build;
    let is = |result| if truth { result } else { build.not(result) };
    if values.shape(test).is_uniform() {
        return is(values.scalar(test, part));
    }
    let [first, bound] = [0, 1].map(|at| values.scalar(test.operand(at), part));
    let last = build.add(first, first.ty().const_int(span(values, test).expect("its ends show it")));
    let predicate = test.int_predicate();
    let wraps = build.icmp(if is_signed(predicate) { LLVMIntSLT } else { LLVMIntULT }, last, first);
    let holds_above = matches!(predicate, LLVMIntSGT | LLVMIntSGE | LLVMIntUGT | LLVMIntUGE);
    build.or(is(build.icmp(predicate, if holds_above == truth { last } else { first }, bound)), wraps)
}

fn is_signed(predicate: IntPredicate) -> bool {
    matches!(predicate, LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE)
}
