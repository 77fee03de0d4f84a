//! Tests the strides that `analysis::guess` expects.

use weft_llvm::Value;
use weft_llvm::names::*;

use super::value::Form;
use super::{Widener, mask};
use crate::analysis::guess::{Guess, Test};

impl Widener<'_> {
    /// Lane 0 of a value whose stride is proven, or guessed right.
    pub(super) fn base(&mut self, value: Value, part: usize) -> Value {
        let Some(guess) = self.facts.guesses.of(value) else { return self.scalar(value, part) };
        self.cached(Form::GuessedBase, value, part, |this, part| match guess.test {
            Test::Lanes => {
                let lanes = this.frozen_vector(value, part);
                this.build.extract(lanes, 0)
            }
            Test::Picks(side) => this.base(value.operand(if side { 1 } else { 2 }), part),
            _ => {
                let operands = this.bases(value, part);
                this.speculate(value, &operands)
            }
        })
    }

    fn bases(&mut self, inst: Value, part: usize) -> Vec<Value> {
        inst.operands().into_iter().map(|operand| self.base(operand, part)).collect()
    }

    /// Whether the lanes that are on follow [`Self::base`] with the expected step.
    pub(super) fn guess_holds(&mut self, value: Value, part: usize) -> Value {
        let Some(guess) = self.facts.guesses.of(value) else { return Value::bool(true) };
        self.cached(Form::GuessHolds, value, part, |this, part| {
            let own = this.test(value, guess, part);
            let inputs = if guess.test == Test::Lanes { Vec::new() } else { value.operands() };
            inputs.into_iter().fold(own, |all, operand| {
                let holds = this.guess_holds(operand, part);
                mask::and(&this.build, all, holds)
            })
        })
    }

    fn test(&mut self, value: Value, guess: Guess, part: usize) -> Value {
        let first = self.base(value, part);
        if guess.test == Test::Lanes {
            let lanes = self.frozen_vector(value, part);
            let differs = self.build.icmp(LLVMIntNE, lanes, self.spread(first, guess.step));
            let on = self.lanes_of(&self.mask, self.shape(value).sources, part);
            return self.build.not(mask::any(&self.build, mask::and(&self.build, on, differs)));
        }
        let bases = self.bases(value, part);
        let build = &self.build;
        let last_lane = i64::from(self.tile.lanes) - 1;
        let span =
            |operand: u32| self.facts.guesses.step(&self.facts.shapes, value.operand(operand)).unwrap_or(0) * last_lane;
        let last =
            |operand: u32| build.add(bases[operand as usize], bases[operand as usize].ty().const_int(span(operand)));
        let no_wrap = |operand: u32, signed: bool| {
            let (base, span) = (bases[operand as usize], span(operand));
            let lowest = if signed { 1i64.wrapping_shl(base.ty().bits() - 1) } else { 0 };
            let (predicate, limit) = match (span > 0, signed) {
                (true, true) => (LLVMIntSLT, lowest.wrapping_sub(span)),
                (true, false) => (LLVMIntULT, lowest.wrapping_sub(span)),
                (false, true) => (LLVMIntSGE, lowest.wrapping_sub(span)),
                (false, false) => (LLVMIntUGE, lowest.wrapping_sub(span)),
            };
            build.icmp(predicate, base, base.ty().const_int(limit))
        };
        let ends = |operand: u32| {
            let mut operands = bases.clone();
            operands[operand as usize] = last(operand);
            let expected = build.add(first, first.ty().const_int(guess.step.wrapping_mul(last_lane)));
            build.icmp(LLVMIntEQ, self.speculate(value, &operands), expected)
        };
        match guess.test {
            Test::None | Test::Lanes => Value::bool(true),
            Test::NoWrap { signed } => no_wrap(0, signed),
            Test::Ends { operand, signed } => build.and(no_wrap(operand, signed), ends(operand)),
            Test::LowMask { mask } => {
                let bits = bases[mask as usize];
                let is_low =
                    build.icmp(LLVMIntEQ, build.and(bits, build.add(bits, bits.ty().const_int(1))), bits.ty().zero());
                build.and(is_low, ends(1 - mask))
            }
            Test::SameAbove { bit } => {
                build.icmp(LLVMIntULT, build.xor(bases[0], last(0)), bases[0].ty().const_int(1 << bit))
            }
            Test::Misses { operand } => {
                let lowest = if span(operand) > 0 { bases[operand as usize] } else { last(operand) };
                let distance = build.sub(bases[1 - operand as usize], lowest);
                build.icmp(LLVMIntUGT, distance, distance.ty().const_int(span(operand).abs()))
            }
            Test::Picks(side) => build.icmp(LLVMIntEQ, bases[0], Value::bool(side)),
        }
    }
}
