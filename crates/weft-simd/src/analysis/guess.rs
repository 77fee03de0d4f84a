//! Strides that addresses have most of the time.
//!
//! `clamp(x + i, 0, n)`, `id % width` and a `uint` index that might wrap have no proven stride, yet nearly every
//! vector sees one. The widener tests a guess with scalar instructions, and gathers only where it fails.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_ir::cfg::Cfg;
use weft_ir::effects;
use weft_llvm::Value;
use weft_llvm::names::*;

use super::intrinsic::is_saturating_cast;
use super::shape::{Shapes, Sources, linear_step, wrap};

/// Guessed values are computed anew for each use, so their expressions must stay small.
const MAX_SIZE: u32 = 48;
/// The most operations on real numbers that are looked through.
const MAX_REAL_DEPTH: u32 = 8;

/// Intrinsics whose result never moves faster than an operand. LLVM rewrites `max(i - 1, 0)` as a saturating one.
const LIMITERS: [&str; 9] = [
    "llvm.smin",
    "llvm.smax",
    "llvm.umin",
    "llvm.umax",
    "llvm.sadd.sat",
    "llvm.uadd.sat",
    "llvm.ssub.sat",
    "llvm.usub.sat",
    "llvm.abs",
];

/// What must hold, beside the guesses of the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    /// Nothing.
    None,
    /// Operand 0 does not wrap between the first lane and the last.
    NoWrap { signed: bool },
    /// The operand does not wrap, and the first and last results lie as far apart as guessed. Each such operation, or
    /// its distance from its operand, is monotonic, so the lanes between follow.
    Ends { operand: u32, signed: bool },
    /// As `Ends`, for an `and` with operand `mask`, which must prove to be a run of low bits.
    LowMask { mask: u32 },
    /// Operand 0 changes only in bits below this one.
    SameAbove { bit: u32 },
    /// The other operand of an equality is none of this one's lanes.
    Misses { operand: u32 },
    /// The condition of a `select` is this.
    Picks(bool),
    /// The lanes themselves are compared.
    Lanes,
}

#[derive(Clone, Copy, Debug)]
pub struct Guess {
    pub step: i64,
    pub test: Test,
    size: u32,
}

pub struct Guesses(FxHashMap<Value, Guess>);

struct Guesser<'a> {
    shapes: &'a Shapes,
    known: FxHashMap<Value, Guess>,
    last_lane: i64,
}

impl Guesses {
    pub fn new(cfg: &Cfg, shapes: &Shapes, lanes: u32) -> Self {
        let mut guesser = Guesser { shapes, known: FxHashMap::default(), last_lane: i64::from(lanes) - 1 };
        let mut wanted = Vec::new();
        for (node, block) in cfg.blocks() {
            for inst in block.instructions() {
                wanted.extend(effects::pointer(inst).filter(|_| effects::is_plain_access(inst)));
                let is_number = inst.ty().is_ptr() || inst.ty().is_int() && inst.ty().bits() <= 64;
                if is_number && shapes.of(inst).is_varying() {
                    guesser.visit(inst, cfg.nodes[node].repeat.is_some());
                }
            }
        }
        let mut needed = FxHashSet::default();
        while let Some(value) = wanted.pop() {
            if guesser.known.get(&value).is_some_and(|guess| needed.insert(value) && guess.test != Test::Lanes) {
                wanted.extend(value.operands());
            }
        }
        guesser.known.retain(|value, _| needed.contains(value));
        Self(guesser.known)
    }

    pub fn of(&self, value: Value) -> Option<Guess> {
        self.0.get(&value).copied()
    }

    /// The proven or the guessed step.
    pub fn step(&self, shapes: &Shapes, value: Value) -> Option<i64> {
        shapes.of(value).step().or_else(|| Some(self.of(value)?.step))
    }
}

impl Guesser<'_> {
    fn step(&self, value: Value) -> Option<i64> {
        self.shapes.of(value).step().or_else(|| Some(self.known.get(&value)?.step))
    }

    fn visit(&mut self, inst: Value, in_header: bool) {
        let found = if inst.is(LLVMPHI) { self.induction(inst).filter(|_| in_header) } else { self.rule(inst) };
        let found = found.or_else(|| self.usual_choice(inst).filter(|_| !in_header || !inst.is(LLVMPHI)));
        let Some((step, test)) = found else { return };
        let below = inst.operands().iter().filter_map(|operand| Some(self.known.get(operand)?.size)).sum::<u32>();
        let size = if test == Test::Lanes { 1 } else { 1 + below };
        if size <= MAX_SIZE {
            self.known.insert(inst, Guess { step: wrap(step, inst.ty().bits()), test, size });
        }
    }

    /// A loop variable that starts with a guessed stride, and moves alike in all lanes.
    fn induction(&self, phi: Value) -> Option<(i64, Test)> {
        let [a, b] = phi.operands()[..] else { return None };
        let (step, next) = self.step(a).map(|step| (step, b)).or_else(|| Some((self.step(b)?, a)))?;
        let step_of = |value| if value == phi { Some(step) } else { self.shapes.of(value).step() };
        let moved = linear_step(Some(next).filter(|next| next.is_instruction())?, self.shapes.layout, step_of)?;
        (moved == step.into()).then_some((step, Test::Lanes))
    }

    /// A choice by the ids alone, such as a coordinate that is reflected at a border, mostly leaves it as it was.
    fn usual_choice(&self, inst: Value) -> Option<(i64, Test)> {
        let name = inst.callee().and_then(Value::intrinsic_name);
        let choices = match (inst.opcode()?, name.as_deref()) {
            (LLVMPHI, _) => inst.operands().into_iter().flat_map(|value| self.before_loop(value)).collect(),
            (LLVMSelect, _) => inst.operands().split_off(1),
            (_, Some("llvm.smin" | "llvm.smax" | "llvm.umin" | "llvm.umax")) => inst.args(),
            _ => return None,
        };
        let step = choices.into_iter().filter_map(|choice| self.step(choice)).max().filter(|&step| step > 0)?;
        (!self.shapes.of(inst).sources.meets(Sources::MEMORY)).then_some((step, Test::Lanes))
    }

    /// What a variable was before a loop that negates and moves it. Such a loop reflects it until it lies inside.
    fn before_loop(&self, value: Value) -> Vec<Value> {
        let (mut pending, mut seen, mut found) = (vec![value], FxHashSet::default(), Vec::new());
        while let Some(value) = pending.pop().filter(|_| seen.len() < MAX_SIZE as usize) {
            match value.opcode().filter(|_| self.step(value).is_none()) {
                _ if !seen.insert(value) => {}
                Some(LLVMPHI | LLVMSub) => pending.extend(value.operands()),
                Some(LLVMSelect) => pending.extend(&value.operands()[1..]),
                _ => found.push(value),
            }
        }
        found
    }

    /// The likely step of a real number that is an integer, moved, rounded and clamped: an image's coordinate.
    fn real_step(&self, value: Value, depth: u32) -> Option<i64> {
        if self.shapes.of(value).is_uniform() {
            return Some(0);
        }
        let step = |operand| self.real_step(value.operand(operand), depth.checked_sub(1)?);
        let name = value.callee().and_then(Value::intrinsic_name);
        let one_of = |a: i64, b: i64| (a == 0 || b == 0 || a == b).then_some(a | b);
        match (value.opcode()?, name.as_deref()) {
            (LLVMSIToFP | LLVMUIToFP, _) => self.step(value.operand(0)),
            (LLVMFAdd, _) => step(0)?.checked_add(step(1)?),
            (LLVMFSub, _) => step(0)?.checked_sub(step(1)?),
            (LLVMSelect, _) => one_of(step(1)?, step(2)?),
            (_, Some("llvm.minnum" | "llvm.maxnum")) => one_of(step(0)?, step(1)?),
            (_, Some("llvm.floor" | "llvm.ceil" | "llvm.rint" | "llvm.trunc")) => step(0),
            _ => None,
        }
    }

    fn rule(&self, inst: Value) -> Option<(i64, Test)> {
        let opcode = inst.opcode()?;
        if (opcode == LLVMFPToSI || is_saturating_cast(inst))
            && let Some(step) = self.real_step(inst.operand(0), MAX_REAL_DEPTH).filter(|&step| step != 0)
        {
            return Some((step, Test::Lanes));
        }
        let name = inst.callee().and_then(Value::intrinsic_name);
        let limiter = name.as_deref().filter(|name| LIMITERS.contains(name));
        let arithmetic = inst.is_binary()
            || inst.is_cast()
            || matches!(opcode, LLVMICmp | LLVMSelect | LLVMGetElementPtr | LLVMFreeze);
        if !arithmetic && limiter.is_none() {
            return None;
        }
        let operands = if limiter.is_some() { inst.args() } else { inst.operands() };
        let steps = operands.iter().map(|&operand| self.step(operand)).collect::<Option<Vec<_>>>()?;
        if steps.iter().all(|&step| step == 0) {
            return Some((0, Test::None));
        }
        if let Some(step) = linear_step(inst, self.shapes.layout, |value| self.step(value)) {
            return Some((step as i64, Test::None));
        }
        match (opcode, &steps[..]) {
            (LLVMSelect, &[0, a, b]) if a == b => return Some((a, Test::None)),
            (LLVMSelect, &[0, step, 0]) => return Some((step, Test::Picks(true))),
            (LLVMSelect, &[0, 0, step]) => return Some((step, Test::Picks(false))),
            _ => {}
        }
        let (operand, step) = match steps[..] {
            [step] | [step, 0] => (0, step),
            [0, step] => (1, step),
            _ => return None,
        };
        let ty = operands[operand as usize].ty();
        // Lanes that span half of the type's range or more may wrap more than once.
        let is_short = |&span: &i64| ty.is_int() && ty.bits() > 1 && wrap(span, ty.bits() - 1) == span;
        let span = step.checked_mul(self.last_lane).filter(is_short)?;
        match limiter {
            Some(name) => Some((step, Test::Ends { operand, signed: !name.starts_with("llvm.u") })),
            None => Self::piecewise(inst, operand, step, span.unsigned_abs()),
        }
    }

    /// An operation whose `operand` has `step`, over a distance of `span`, and whose other operand is uniform.
    fn piecewise(inst: Value, operand: u32, step: i64, span: u64) -> Option<(i64, Test)> {
        let opcode = inst.opcode()?;
        let signed = matches!(opcode, LLVMSExt | LLVMSDiv | LLVMSRem | LLVMAShr);
        let ends = Test::Ends { operand, signed };
        let other = || inst.operand(1 - operand).as_uint();
        let quotient = |divisor: Option<u64>| match divisor.map(i64::try_from) {
            None => Some((0, ends)),
            Some(Ok(divisor @ 1..)) if step % divisor == 0 => Some((step / divisor, ends)),
            Some(divisor) => (divisor.ok()?.unsigned_abs() > span).then_some((0, ends)),
        };
        match opcode {
            LLVMSExt | LLVMZExt => Some((step, Test::NoWrap { signed })),
            LLVMICmp => Some(match inst.int_predicate() {
                LLVMIntEQ | LLVMIntNE => (0, Test::Misses { operand }),
                predicate => (
                    0,
                    Test::Ends {
                        operand,
                        signed: matches!(predicate, LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE),
                    },
                ),
            }),
            LLVMAnd => {
                let Some(mask) = other() else { return Some((step, Test::LowMask { mask: 1 - operand })) };
                let bit = mask.trailing_zeros();
                let run = mask.checked_shr(bit)?;
                if operand == 0 && 1 << bit > span {
                    Some((0, Test::SameAbove { bit }))
                } else {
                    (run & run.wrapping_add(1) == 0 && step.trailing_zeros() >= bit && mask >= span)
                        .then_some((step, ends))
                }
            }
            _ if operand != 0 => None,
            LLVMUDiv | LLVMSDiv => quotient(other()),
            LLVMLShr | LLVMAShr => quotient(other().map(|by| 1u64.checked_shl(by as u32).unwrap_or(0))),
            LLVMURem | LLVMSRem => other().is_none_or(|divisor| divisor > span).then_some((step, ends)),
            _ => None,
        }
    }
}
