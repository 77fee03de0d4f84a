//! Does neighbouring divisions of `float` together, with one branch round their rare cases in place of one each.
//!
//! The usual path is the assembler's own: the unit's estimate of `1 / b`, one Newton step, which rounds it correctly,
//! and `a` times that, corrected once by the remainder. That is the correctly rounded quotient unless a value on the way
//! leaves the normal numbers. A divisor that is too large or too small makes the result zero or NaN, and so does an
//! overflow, so it is enough to see that neither `a` nor the result is tiny or NaN. Otherwise the card divides again.

use weft_ir::{edit, effects};
use weft_llvm::names::*;
use weft_llvm::{Block, Builder, Type, Value};

use super::hoisting::Place;
use super::primitives::nvvm;
use super::size::members;

/// The quotients of one batch. Each keeps three registers until its end.
const BATCH: std::ops::RangeInclusive<u64> = 2..=8;
/// The remainder of a numerator this large, which is a multiple of about 2^-48 of it, is still a normal number.
const SMALLEST_EXPONENT: i32 = -75;
const USUAL_TO_RARE: [i32; 2] = [1000, 1];

pub fn batch(function: Value) {
    // Such a kernel counts on its lanes staying together, which a further branch could spoil.
    let asks_for_lanes = |inst: Value| inst.called_intrinsic().as_deref() == Some("llvm.nvvm.activemask");
    if !function.instructions().into_iter().any(asks_for_lanes) {
        let batches: Vec<_> = function.blocks().into_iter().flat_map(gather).collect();
        batches.iter().filter(|batch| BATCH.contains(&quotients(batch))).for_each(|batch| divide_together(batch));
    }
}

fn quotients(divisions: &[Value]) -> u64 {
    divisions.iter().map(|division| members(division.ty())).sum()
}

/// Runs of divisions, each with all its operands ready before its first.
fn gather(block: Block) -> Vec<Vec<Value>> {
    let (mut batches, mut open) = (Vec::<Vec<_>>::new(), None::<Place>);
    for inst in block.instructions() {
        open.take_if(|_| inst.is(LLVMCall) && effects::touches_memory(inst));
        open.iter_mut().for_each(|place| place.see(inst));
        if !(inst.is(LLVMFDiv) && inst.ty().scalar() == Type::float() && inst.fast_math() == 0) {
            continue;
        }
        let with_room = batches.last_mut().filter(|batch| quotients(batch) + members(inst.ty()) <= *BATCH.end());
        match with_room.filter(|_| open.as_mut().is_some_and(|place| place.raise_operands(inst))) {
            Some(batch) => batch.push(inst),
            None => {
                batches.push(vec![inst]);
                open = Some(Place::before(inst));
            }
        }
    }
    batches
}

/// Three ways lead on: the usual one, one that also settles numerators of zero, and the card's own divisions.
fn divide_together(divisions: &[Value]) {
    let rest = divisions[0].block();
    let usual = rest.split_off_head(divisions[0]);
    usual.terminator().inspect(|end| end.erase());
    let [zeros, rare] = ["zero_numerators", "rare_divisions"].map(|name| rest.function().append_block(name));

    let build = Builder::at_end(usual);
    let quotients: Vec<_> = divisions.iter().flat_map(|&division| Quotient::of_members(&build, division)).collect();
    let leave = |otherwise, (values, are_exact): (Vec<_>, Vec<_>)| {
        let mut values = values.into_iter();
        let mut whole = |ty: Type| match ty.is_vector() {
            true => build.aggregate(ty, values.by_ref().take(ty.count() as usize)),
            false => values.next().expect("each division has its quotient"),
        };
        let results: Vec<_> = divisions.iter().map(|division| whole(division.ty())).collect();
        let all = are_exact.into_iter().fold(Value::bool(true), |all, is_exact| build.and(is_exact, all));
        edit::weigh(build.cond_br(all, rest, otherwise), USUAL_TO_RARE);
        build.seek_end(otherwise);
        results
    };
    let first = leave(zeros, quotients.iter().map(|quotient| quotient.usual(&build)).unzip());
    let second = leave(rare, quotients.iter().map(|quotient| quotient.or_zero(&build)).unzip());

    for (index, &division) in divisions.iter().enumerate() {
        let incoming = [(first[index], usual), (second[index], zeros), (build.copy(division), rare)];
        let start = rest.first().expect("a block has a terminator");
        division.replace_and_erase(Builder::before(start).phi(division.ty(), &incoming));
    }
    build.br(rest);
}

/// One `a / b` by the usual path.
struct Quotient {
    a: Value,
    b: Value,
    value: Value,
    /// Then `value` is no larger than `a`, and one test does for both.
    by_integer: bool,
}

impl Quotient {
    fn of_members(build: &Builder, division: Value) -> Vec<Self> {
        // A vector may have members without a value, which must not decide a branch.
        let operands = [0, 1].map(|side| build.freeze(division.operand(side)));
        let by_integer = matches!(division.operand(1).opcode(), Some(LLVMSIToFP | LLVMUIToFP));
        let member = |index| {
            let [a, b] = operands.map(|whole| if whole.ty().is_vector() { build.extract(whole, index) } else { whole });
            Self { a, b, value: divide(build, a, b), by_integer }
        };
        (0..members(division.ty()) as u32).map(member).collect()
    }

    /// The value, and whether it is exact.
    fn usual(&self, build: &Builder) -> (Value, Value) {
        let is_large = |value| {
            let magnitude = build.intrinsic("llvm.fabs", &[Type::float()], &[value]);
            build.fcmp(LLVMRealOGE, magnitude, Type::float().const_float(2_f64.powi(SMALLEST_EXPONENT)))
        };
        let is_exact = is_large(self.value);
        (self.value, if self.by_integer { is_exact } else { build.and(is_exact, is_large(self.a)) })
    }

    /// The same, but exact for a zero over a normal number too, where the usual path only loses the sign.
    fn or_zero(&self, build: &Builder) -> (Value, Value) {
        let (value, is_exact) = self.usual(build);
        let [first, second] = [self.a, value].map(|part| build.fcmp(LLVMRealOEQ, part, Type::float().zero()));
        let is_zero = build.and(first, second);
        (build.select(is_zero, build.fmul(self.a, self.b), value), build.or(is_exact, is_zero))
    }
}

fn divide(build: &Builder, a: Value, b: Value) -> Value {
    let fma = |x, y, z| build.intrinsic("llvm.fma", &[Type::float()], &[x, y, z]);
    let (estimate, minus_b) = (nvvm(build, "rcp.approx.ftz.f", &[b]), build.fneg(b));
    let error = fma(minus_b, estimate, Type::float().const_float(1.0));
    // A denormal reciprocal would lack bits, so it is flushed.
    let reciprocal = nvvm(build, "fma.rn.ftz.f", &[estimate, error, estimate]);
    let rough = build.fmul(a, reciprocal);
    fma(fma(minus_b, rough, a), reciprocal, rough)
}
