//! Decides the border tests in the copy of a span, and emits the conditions under which that is right.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_llvm::names::*;
use weft_llvm::{Block, Builder, IntPredicate, Value};

use super::samples::{self, Samples, Tiles, Varies};

/// A comparison on which an instruction's result turns.
#[derive(Clone, Copy)]
struct Test {
    predicate: IntPredicate,
    left: Value,
    right: Value,
}

/// What a test gives in the interior, and the sampled tiles of which that is true.
#[derive(Clone, Copy)]
struct Outcome {
    passes: bool,
    tiles: Tiles,
}

impl Test {
    fn of(inst: Value) -> Option<Self> {
        let (predicate, right) = if inst.is(LLVMICmp) {
            (inst.int_predicate(), inst.operand(1))
        } else if samples::is_absolute(inst) {
            (LLVMIntSGE, inst.ty().zero())
        } else {
            (samples::picks_first(inst)?, inst.operand(1))
        };
        Some(Self { predicate, left: inst.operand(0), right })
    }

    fn usual_outcome(self, samples: &mut Samples) -> Option<Outcome> {
        /// An argument that a position is compared with is mostly a size, which the position stays below.
        const BOUND: i64 = i64::MAX;
        let (left, right) = (samples.of(self.left)?, samples.of(self.right)?);
        let varies = left.varies.max(right.varies);
        let tiles_with = |passes: bool, left: &dyn Fn(usize) -> i64, right: &dyn Fn(usize) -> i64| {
            let tiles = samples.tiles_where(|at| samples::compare(self.predicate, left(at), right(at)) == passes);
            Outcome { passes, tiles }
        };
        let [passing, failing] = match (&left.values, &right.values) {
            _ if varies == Varies::Never => return None,
            (Some(left), Some(right)) => [true, false].map(|to| tiles_with(to, &|at| left[at], &|at| right[at])),
            (Some(left), None) if right.varies == Varies::Never => {
                [true, false].map(|to| tiles_with(to, &|at| left[at], &|_| BOUND))
            }
            (None, Some(right)) if left.varies == Varies::Never => {
                [true, false].map(|to| tiles_with(to, &|_| BOUND, &|at| right[at]))
            }
            _ => return None,
        };
        let usual = if passing.tiles.count_ones() >= failing.tiles.count_ones() { passing } else { failing };
        // A local id stays below no size in particular.
        let is_sampled = left.values.is_some() && right.values.is_some();
        (samples.suffice(usual.tiles, varies) && (is_sampled || varies == Varies::BetweenGroups)).then_some(usual)
    }

    /// The same condition as the least and the most that a signed value may be, if it is of that kind.
    fn as_limits(self, passes: bool) -> Option<(Value, [i128; 2])> {
        let (mut value, mut limit) = (self.left, i128::from(self.right.as_int()?));
        let (is_most, inclusive) = match self.predicate {
            LLVMIntSLT => (passes, !passes),
            LLVMIntSLE => (passes, passes),
            LLVMIntSGT => (!passes, !passes),
            LLVMIntSGE => (!passes, passes),
            _ => return None,
        };
        while let Some(added) = (value.is(LLVMAdd) && value.is_nsw()).then(|| value.operand(1).as_int()).flatten() {
            (value, limit) = (value.operand(0), limit - i128::from(added));
        }
        let margin = i128::from(!inclusive);
        let limits = if is_most { [i128::MIN, limit - margin] } else { [limit + margin, i128::MAX] };
        let fits = |limit: i128| limit.unsigned_abs() < 1 << (value.ty().bits() - 1);
        fits(limits[usize::from(is_most)]).then_some((value, limits))
    }
}

/// Whether `inst` is a test that could be decided.
pub fn is_candidate(inst: Value, samples: &mut Samples) -> bool {
    Test::of(inst).and_then(|test| test.usual_outcome(samples)).is_some()
}

/// Decides what it can in `blocks`. Returns whether a work-item may run them, emitted by `guard`, unless nothing changed.
pub fn settle(blocks: &[Block], guard: &Builder, samples: &mut Samples) -> Option<Value> {
    let mut settler = Settler { blocks, samples, tiles: Tiles::MAX, assumed: Vec::new(), taken: FxHashSet::default() };
    for (number, &block) in blocks.iter().enumerate() {
        if number == 0 || block.predecessors().into_iter().any(|from| settler.taken.contains(&(from, block))) {
            settler.visit(number);
        }
    }
    let assumed = settler.assumed;
    (!assumed.is_empty()).then(|| Guard { blocks, build: guard, copies: FxHashMap::default() }.emit(&assumed))
}

struct Settler<'a> {
    blocks: &'a [Block],
    samples: &'a mut Samples,
    /// Those in which all that is assumed so far holds.
    tiles: Tiles,
    assumed: Vec<(Test, bool)>,
    /// The edges that are not ruled out.
    taken: FxHashSet<(Block, Block)>,
}

impl Settler<'_> {
    /// Replaced instructions stay, unused, so that nothing takes the place of one that was sampled.
    fn visit(&mut self, number: usize) {
        let block = self.blocks[number];
        for inst in block.instructions() {
            let simpler = if inst.is(LLVMPHI) { self.only_input(inst, number) } else { fold(inst) };
            if let Some(simpler) = simpler.or_else(|| self.decide(inst)) {
                inst.replace_uses(simpler);
                self.samples.forget_failures();
            }
        }
        let (end, successors) = (block.terminator(), block.successors());
        let known = end.filter(|end| end.is(LLVMBr)).and_then(Value::condition).and_then(Value::as_uint);
        let is_taken = |at: usize| known.is_none_or(|condition| (condition != 0) == (at == 0));
        self.taken.extend((0..successors.len()).filter(|&at| is_taken(at)).map(|at| (block, successors[at])));
    }

    /// The value of a phi that only one edge still leads to.
    fn only_input(&self, phi: Value, number: usize) -> Option<Value> {
        let may_come = |from: Block| self.taken.contains(&(from, phi.block())) || self.blocks[number..].contains(&from);
        let inputs: Vec<_> = phi.incoming().into_iter().filter(|&(_, from)| may_come(from)).collect();
        (inputs.len() == 1).then(|| inputs[0].0)
    }

    fn decide(&mut self, inst: Value) -> Option<Value> {
        let test = Test::of(inst)?;
        let Outcome { passes, tiles } = test.usual_outcome(self.samples)?;
        self.tiles = Some(self.tiles & tiles).filter(|&left| self.samples.suffice(left, Varies::BetweenGroups))?;
        self.assumed.push((test, passes));
        Some(match passes {
            _ if inst.is(LLVMICmp) => Value::bool(passes),
            true => test.left,
            false if samples::is_absolute(inst) => Builder::before(inst).sub(test.right, test.left),
            false => test.right,
        })
    }
}

/// What a choice or a logical operation comes to, if a constant settles it.
fn fold(inst: Value) -> Option<Value> {
    let truth = |at: u32| inst.operand(at).as_uint().filter(|_| inst.operand(at).ty().bits() == 1).map(|bit| bit != 0);
    match inst.opcode()? {
        LLVMSelect => Some(inst.operand(if truth(0)? { 1 } else { 2 })),
        LLVMXor => Some(Value::bool(truth(0)? != truth(1)?)),
        LLVMFreeze => truth(0).map(Value::bool),
        opcode @ (LLVMAnd | LLVMOr) => {
            let (known, value) = [0, 1].into_iter().find_map(|at| Some((at, truth(at)?)))?;
            Some(inst.operand(if value == (opcode == LLVMOr) { known } else { 1 - known }))
        }
        _ => None,
    }
}

/// Computes the assumed tests before the span.
struct Guard<'a> {
    blocks: &'a [Block],
    build: &'a Builder,
    copies: FxHashMap<Value, Value>,
}

impl Guard<'_> {
    fn emit(mut self, assumed: &[(Test, bool)]) -> Value {
        let (mut tests, mut ranges) = (Vec::new(), Vec::<(Value, [i128; 2])>::new());
        for &(test, passes) in assumed {
            let Some((value, [least, most])) = test.as_limits(passes) else {
                tests.push((test, passes));
                continue;
            };
            match ranges.iter_mut().find(|range| range.0 == value) {
                Some((_, limits)) => *limits = [limits[0].max(least), limits[1].min(most)],
                None => ranges.push((value, [least, most])),
            }
        }
        for (left, limits) in ranges {
            let bounds = limits.into_iter().zip([LLVMIntSGE, LLVMIntSLE]);
            let test = |(limit, predicate)| {
                Some(Test { predicate, left, right: left.ty().const_int(i64::try_from(limit).ok()?) })
            };
            tests.extend(bounds.filter_map(test).map(|test| (test, true)));
        }
        tests.into_iter().fold(Value::bool(true), |all, (test, passes)| {
            let (left, right) = (self.compute(test.left), self.compute(test.right));
            // It may be poison where the span would not have reached it.
            let result = self.build.freeze(self.build.icmp(test.predicate, left, right));
            self.build.and(if passes { result } else { self.build.not(result) }, all)
        })
    }

    fn compute(&mut self, value: Value) -> Value {
        if !(value.is_instruction() && self.blocks.contains(&value.block())) {
            return value;
        }
        if let Some(&copy) = self.copies.get(&value) {
            return copy;
        }
        let operands: Vec<_> = value.operands().into_iter().map(|operand| self.compute(operand)).collect();
        let copy = self.build.copy(value);
        operands.into_iter().zip(0..).for_each(|(operand, index)| copy.set_operand(index, operand));
        self.copies.insert(value, copy);
        copy
    }
}
