//! Carries values from one region into another, so that no use of a value lies in another region than its definition.
//!
//! Cheap values are computed again. Of the rest, those that the whole range agrees on are kept once, in a stack
//! variable, and the others in each tile's private memory.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_ir::edit::uses;
use weft_ir::{Primitive, edit, effects};
use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Value};

use super::Resume;
use crate::PRIVATE_ALIGN;
use crate::analysis::primitive::is_query;
use crate::analysis::shape::{Shapes, Sources};

/// The most instructions that are repeated to spare one value its slot.
const MAX_REPEATED: u32 = 12;

pub struct Saved {
    bytes: u64,
    align: u64,
    /// The variables of values that are kept once.
    pub shared: Vec<Value>,
}

impl Saved {
    /// Makes room in each tile's private memory, and gives its offset.
    pub fn reserve(&mut self, size: u64, align: u64) -> u64 {
        let offset = self.bytes.next_multiple_of(align);
        (self.bytes, self.align) = (offset + size, self.align.max(align));
        offset
    }

    pub fn stride(&self) -> u64 {
        self.bytes.next_multiple_of(self.align)
    }
}

/// With `shapes`, tiles run in lockstep. The first `bytes` of private memory are taken.
pub fn save(module: &Module, function: Value, resumes: &[Resume], shapes: Option<&Shapes>, bytes: u64) -> Saved {
    // Taken first, since the shapes know nothing of the copies made below.
    let agreed = |inst: &Value| shapes.is_some_and(|shapes| shapes.of(*inst).sources == Sources::NONE);
    let agreed: FxHashSet<_> = function.instructions().into_iter().filter(agreed).collect();
    let shared = |value: Value| agreed.contains(&value);
    // Shared values second: LLVM sees through a copy of what never changes, but not through a variable.
    repeat_cheap(function, resumes, &shared);
    repeat_cheap(function, resumes, &|_| false);
    for inst in function.instructions().into_iter().rev() {
        if !inst.is_used() && is_cheap(inst) {
            inst.erase();
        }
    }

    let mut saved =
        Saved { bytes: bytes.min(1 << 56), align: if bytes == 0 { 1 } else { PRIVATE_ALIGN }, shared: Vec::new() };
    let layout = module.layout();
    for value in crossing(function, resumes) {
        let (ty, uses) = (value.ty(), uses(value));
        let align = layout.align(ty).min(64);
        let variable = shared(value).then(|| edit::variable(function, ty));
        let offset = if variable.is_some() { 0 } else { saved.reserve(layout.size(ty), align.into()) };
        let slot = |build: &Builder| {
            variable
                .unwrap_or_else(|| build.offset(Primitive::Private.call(module, build, &[]), Value::i64(offset as i64)))
        };
        saved.shared.extend(variable);
        let build = Builder::after(value);
        build.store(value, slot(&build)).set_alignment(align);
        // A phi that names one block twice needs the same value both times.
        let mut loads = FxHashMap::default();
        for (user, index, at) in uses.into_iter().filter(|(_, _, at)| at.block() != value.block()) {
            build.seek_before(at);
            user.set_operand(
                index,
                *loads.entry(at).or_insert_with(|| build.load(ty, slot(&build)).set_alignment(align)),
            );
        }
    }
    saved
}

/// Computes values again where they are used, if that is cheap given the `shared` ones.
fn repeat_cheap(function: Value, resumes: &[Resume], shared: &impl Fn(Value) -> bool) {
    for value in crossing(function, resumes) {
        if repeat_cost(value, shared, MAX_REPEATED).is_some() {
            let mut made = FxHashMap::default();
            for (user, index, at) in uses(value).into_iter().filter(|(_, _, at)| at.block() != value.block()) {
                user.set_operand(index, *made.entry(at).or_insert_with(|| repeat(&Builder::before(at), value, shared)));
            }
        }
    }
}

/// The values that are live where a region starts.
fn crossing(function: Value, resumes: &[Resume]) -> Vec<Value> {
    let starts: FxHashSet<_> = resumes.iter().map(|resume| resume.block).collect();
    let predecessors: FxHashMap<_, _> =
        function.blocks().into_iter().map(|block| (block, block.predecessors())).collect();
    let crosses = |&value: &Value| {
        let mut seen = FxHashSet::default();
        let mut work: Vec<_> = uses(value).into_iter().map(|(_, _, at)| at.block()).collect();
        while let Some(block) = work.pop() {
            if block != value.block() && seen.insert(block) {
                if starts.contains(&block) {
                    return true;
                }
                work.extend(&predecessors[&block]);
            }
        }
        false
    };
    function.instructions().into_iter().filter(|inst| !inst.is(LLVMAlloca)).filter(crosses).collect()
}

fn is_cheap(inst: Value) -> bool {
    match inst.opcode() {
        Some(LLVMCall) => Primitive::of(inst)
            .is_some_and(|found| is_query(found) || matches!(found, Primitive::Item | Primitive::Private)),
        Some(LLVMGetElementPtr | LLVMICmp | LLVMSelect | LLVMInsertElement | LLVMShuffleVector) => true,
        Some(LLVMFDiv | LLVMFRem) => false,
        _ => inst.is_cast() || inst.is_binary() && !effects::is_division(inst),
    }
}

/// Whether `value` can be used as it is in any region.
fn is_leaf(value: Value, shared: &impl Fn(Value) -> bool) -> bool {
    !value.is_instruction() || value.is(LLVMAlloca) || shared(value)
}

/// The instructions that computing `value` again takes, if there are at most `budget`.
fn repeat_cost(value: Value, shared: &impl Fn(Value) -> bool, budget: u32) -> Option<u32> {
    if budget == 0 || !is_cheap(value) || shared(value) && !value.ty().is_vector() {
        return None;
    }
    let mut inputs = value.operands().into_iter().filter(|&operand| !is_leaf(operand, shared));
    inputs.try_fold(1, |cost, operand| Some(cost + repeat_cost(operand, shared, budget - cost)?))
}

fn repeat(build: &Builder, value: Value, shared: &impl Fn(Value) -> bool) -> Value {
    let input = |operand| if is_leaf(operand, shared) { operand } else { repeat(build, operand, shared) };
    let operands: Vec<_> = value.operands().into_iter().map(input).collect();
    let copy = build.copy(value);
    operands.into_iter().zip(0..).for_each(|(operand, index)| copy.set_operand(index, operand));
    copy
}
