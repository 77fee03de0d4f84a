//! Tests the strides that `analysis::guess` expects.

use weft_llvm::Value;
use weft_llvm::names::*;

use super::{Form, Values};
use crate::analysis::Facts;
use crate::analysis::guess::{Guess, Test};
use crate::widen::code::Code;
use crate::widen::{mask, operation};

/// Lane 0 of a value whose stride is proven, or guessed right.
pub fn base(values: &mut Values, value: Value, part: usize) -> Value {
    let Some(guess) = values.plan.facts.guesses.of(value) else { return values.scalar(value, part) };
    let code = values.code;
    values.cached(Form::GuessedBase, value, part, |values, part| match guess.test {
        Test::Lanes => code.build.extract(values.frozen_vector(value, part), 0),
        Test::Picks(side) => base(values, value.operand(if side { 1 } else { 2 }), part),
        _ => operation::speculate(code, value, &operand_bases(values, value, part)),
    })
}

fn operand_bases(values: &mut Values, inst: Value, part: usize) -> Vec<Value> {
    inst.operands().into_iter().map(|operand| base(values, operand, part)).collect()
}

/// Whether the lanes that are on follow [`base`] with the expected step.
pub fn holds(values: &mut Values, value: Value, part: usize) -> Value {
    let Some(guess) = values.plan.facts.guesses.of(value) else { return Value::bool(true) };
    let (code, facts) = (values.code, &values.plan.facts);
    values.cached(Form::GuessHolds, value, part, |values, part| {
        let first = base(values, value, part);
        if guess.test == Test::Lanes {
            return compare_lanes(values, value, first, guess.step, part);
        }
        let own = ScalarTest { code, facts, value, guess, first, bases: operand_bases(values, value, part) }.emit();
        value.operands().into_iter().fold(own, |all, operand| mask::and(&code.build, all, holds(values, operand, part)))
    })
}

fn compare_lanes(values: &mut Values, value: Value, first: Value, step: i64, part: usize) -> Value {
    let (code, build) = (values.code, &values.code.build);
    let differs = build.icmp(LLVMIntNE, values.frozen_vector(value, part), code.spread(first, step));
    let on = values.lanes_on(values.shape(value).sources, part);
    build.not(mask::any(build, mask::and(build, on, differs)))
}

/// The test of one operation, given that its operands have their guessed strides.
struct ScalarTest<'a> {
    code: &'a Code<'a>,
    facts: &'a Facts,
    value: Value,
    guess: Guess,
    /// Lane 0 of the value, and of its operands.
    first: Value,
    bases: Vec<Value>,
}

impl ScalarTest<'_> {
    fn emit(&self) -> Value {
        let build = &self.code.build;
        match self.guess.test {
            Test::None | Test::Lanes => Value::bool(true),
            Test::NoWrap { signed } => self.does_not_wrap(0, signed),
            Test::Ends { operand, signed } => build.and(self.does_not_wrap(operand, signed), self.ends_agree(operand)),
            Test::LowMask { mask } => {
                let bits = self.first_of(mask);
                let carried = build.and(bits, build.add(bits, bits.ty().const_int(1)));
                build.and(build.icmp(LLVMIntEQ, carried, bits.ty().zero()), self.ends_agree(1 - mask))
            }
            Test::SameAbove { bit } => {
                let changed = build.xor(self.first_of(0), self.last_of(0));
                build.icmp(LLVMIntULT, changed, changed.ty().const_int(1 << bit))
            }
            Test::Misses { operand } => {
                let lowest = if self.span(operand) > 0 { self.first_of(operand) } else { self.last_of(operand) };
                let distance = build.sub(self.first_of(1 - operand), lowest);
                build.icmp(LLVMIntUGT, distance, distance.ty().const_int(self.span(operand).abs()))
            }
            Test::Picks(side) => build.icmp(LLVMIntEQ, self.first_of(0), Value::bool(side)),
        }
    }

    fn last_lane(&self) -> i64 {
        i64::from(self.code.tile.lanes) - 1
    }

    /// From an operand's first lane to its last.
    fn span(&self, operand: u32) -> i64 {
        self.facts.guesses.step(&self.facts.shapes, self.value.operand(operand)).unwrap_or(0) * self.last_lane()
    }

    fn first_of(&self, operand: u32) -> Value {
        self.bases[operand as usize]
    }

    fn last_of(&self, operand: u32) -> Value {
        let first = self.first_of(operand);
        self.code.build.add(first, first.ty().const_int(self.span(operand)))
    }

    fn does_not_wrap(&self, operand: u32, signed: bool) -> Value {
        let (first, span) = (self.first_of(operand), self.span(operand));
        let lowest = if signed { 1i64.wrapping_shl(first.ty().bits() - 1) } else { 0 };
        let predicate = match (span > 0, signed) {
            (true, true) => LLVMIntSLT,
            (true, false) => LLVMIntULT,
            (false, true) => LLVMIntSGE,
            (false, false) => LLVMIntUGE,
        };
        self.code.build.icmp(predicate, first, first.ty().const_int(lowest.wrapping_sub(span)))
    }

    /// Whether the result for the last lane of `operand` is the one that the guess gives.
    fn ends_agree(&self, operand: u32) -> Value {
        let (build, mut operands) = (&self.code.build, self.bases.clone());
        operands[operand as usize] = self.last_of(operand);
        let expected = build.add(self.first, self.first.ty().const_int(self.guess.step.wrapping_mul(self.last_lane())));
        build.icmp(LLVMIntEQ, operation::speculate(self.code, self.value, &operands), expected)
    }
}
