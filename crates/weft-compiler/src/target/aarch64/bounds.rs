//! Answers whether any or all lanes of a mask are on from scalars alone, where the mask is a test of bounds.
//!
//! In `i < n` the lanes of `i` rise, so its first and last lane decide. That spares the way from a vector to a branch,
//! and code for vectors with all lanes on then often needs no mask at all.

use rustc_hash::FxHashMap;
use weft_llvm::names::*;
use weft_llvm::{Builder, Opcode, Value};

use super::lanes::splat_of;
use super::masks::MaskTest;

/// The most masks that are looked at for one test.
const MAX_STEPS: u32 = 128;

pub fn test_by_scalars(function: Value) {
    for inst in function.instructions() {
        let Some(MaskTest { mask, of_all }) = MaskTest::of(inst) else { continue };
        let mut scalars = Scalars { build: Builder::before(inst), known: FxHashMap::default(), steps: MAX_STEPS };
        // What a failed attempt leaves is unused, and makes no code.
        let Some(answer) = scalars.answer(mask, of_all) else { continue };
        // Keeps LLVM from making a branch of each comparison.
        let answer = scalars.build.freeze(answer);
        let is_negated = (inst.int_predicate() == LLVMIntEQ) != of_all;
        inst.replace_uses(if is_negated { scalars.build.not(answer) } else { answer });
    }
}

struct Scalars {
    build: Builder,
    known: FxHashMap<(Value, bool), Value>,
    steps: u32,
}

impl Scalars {
    /// Whether all lanes of `mask` are on, or else whether any is. It is never poison.
    fn answer(&mut self, mask: Value, of_all: bool) -> Option<Value> {
        if let Some(&known) = self.known.get(&(mask, of_all)) {
            return Some(known);
        }
        self.steps = self.steps.checked_sub(1)?;
        let answer = match Logic::of(mask) {
            Some(Logic::Same(inner)) => self.answer(inner, of_all)?,
            Some(Logic::Not(inner)) => self.answer(inner, !of_all).map(|answer| self.build.not(answer))?,
            Some(Logic::Join(opcode, sides)) => {
                // All lanes of an `or` may be on although neither side has all, unless one side's lanes are equal.
                if (opcode == LLVMAnd) != of_all && sides.iter().all(|&side| splat_of(side).is_none()) {
                    return None;
                }
                let (left, right) = (self.answer(sides[0], of_all)?, self.answer(sides[1], of_all)?);
                self.build.binary(opcode, left, right)
            }
            None => self.build.freeze(splat_of(mask).or_else(|| compare_deciding_lane(&self.build, mask, of_all))?),
        };
        self.known.insert((mask, of_all), answer);
        Some(answer)
    }
}

/// How a mask is made of others.
enum Logic {
    Same(Value),
    Not(Value),
    Join(Opcode, [Value; 2]),
}

impl Logic {
    fn of(mask: Value) -> Option<Self> {
        let (ones, operand) = (mask.ty().ones(), |index| mask.operand(index));
        let is_blend = mask.is(LLVMSelect) && operand(0).ty() == mask.ty();
        Some(match mask.opcode()? {
            LLVMFreeze => Self::Same(operand(0)),
            LLVMXor if operand(1) == ones => Self::Not(operand(0)),
            opcode @ (LLVMAnd | LLVMOr) => Self::Join(opcode, [operand(0), operand(1)]),
            _ if is_blend && operand(1) == ones => Self::Join(LLVMOr, [operand(0), operand(2)]),
            _ if is_blend && operand(2).is_zero() => Self::Join(LLVMAnd, [operand(0), operand(1)]),
            _ => return None,
        })
    }
}

/// For a `mask` that compares one limit with a scalar plus each lane's constant, where that sum never wraps.
fn compare_deciding_lane(build: &Builder, mask: Value, of_all: bool) -> Option<Value> {
    let predicate = mask.is(LLVMICmp).then(|| mask.int_predicate())?;
    let (asks_less, is_signed) = match predicate {
        LLVMIntSLT | LLVMIntSLE => (true, true),
        LLVMIntULT | LLVMIntULE => (true, false),
        LLVMIntSGT | LLVMIntSGE => (false, true),
        LLVMIntUGT | LLVMIntUGE => (false, false),
        LLVMIntEQ | LLVMIntNE => return None,
    };
    let sum_is_left = splat_of(mask.operand(0)).is_none();
    let [sum, limit] = [!sum_is_left, sum_is_left].map(|side| mask.operand(side.into()));
    if !(sum.is_disjoint() || sum.is(LLVMAdd) && if is_signed { sum.is_nsw() } else { sum.is_nuw() }) {
        return None;
    }
    let step = |lane| sum.operand(1).const_member(lane)?.as_int().filter(|&step| step >= 0);
    let steps: Vec<_> = (0..sum.ty().count() as u32).map(step).collect::<Option<_>>()?;
    let (first, limit) = (splat_of(sum.operand(0))?, splat_of(limit)?);

    let low_lanes_pass = asks_less == sum_is_left;
    let step = if low_lanes_pass == of_all { steps.into_iter().max() } else { steps.into_iter().min() }?;
    let lane = build.add(first, first.ty().const_int(step));
    Some(if sum_is_left { build.icmp(predicate, lane, limit) } else { build.icmp(predicate, limit, lane) })
}
