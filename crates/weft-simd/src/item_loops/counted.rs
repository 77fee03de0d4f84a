//! Recognises loops whose iterations can be counted beforehand.

use rustc_hash::FxHashSet;
use weft_ir::cfg::Cfg;
use weft_llvm::names::*;
use weft_llvm::{Block, Builder, IntPredicate, Value};

/// A phi of the header to which each iteration adds a constant.
pub struct Variable {
    pub phi: Value,
    pub start: Value,
    next: Value,
    step: i64,
}

impl Variable {
    fn recognise(phi: Value, preheader: Block, latch: Block) -> Option<Self> {
        let (start, next) = (phi.incoming_from(preheader)?, phi.incoming_from(latch)?);
        let is_sum = matches!(phi.ty().bits(), 32 | 64) && next.is(LLVMAdd) && next.operand(0) == phi;
        Some(Self { phi, start, next, step: is_sum.then(|| next.operand(1).as_int())?? })
    }

    /// What each iteration adds to it once it is extended to 64 bits, if it cannot wrap.
    pub fn extended_step(&self, signed: bool) -> Option<i64> {
        let is_exact = if signed { self.next.is_nsw() } else { self.next.is_nuw() };
        (is_exact || self.phi.ty().bits() == 64).then_some(self.step)
    }

    /// Its value after `iteration` steps from `start`.
    pub fn in_iteration(&self, build: &Builder, start: Value, iteration: Value) -> Value {
        let steps = build.zext(iteration, start.ty());
        if self.step != 1 {
            return build.add(start, build.mul(steps, start.ty().const_int(self.step)));
        }
        // If no single step wraps, their sum does not.
        build.add(start, steps).set_no_wrap(self.next.is_nsw(), self.next.is_nuw())
    }
}

/// Any other phi of the header.
#[derive(Clone, Copy)]
pub struct Carried {
    pub phi: Value,
    pub start: Value,
    pub next: Value,
}

pub struct Counted {
    /// The header first, and the latch, which has the only exit, last.
    pub blocks: Vec<Block>,
    pub preheader: Block,
    pub exit: Block,
    pub variables: Vec<Variable>,
    /// Only their last values are used after the loop.
    pub carried: Vec<Carried>,
    /// The loop repeats while the next value of a variable that counts up from `first` stands so to `bound`.
    first: Value,
    predicate: IntPredicate,
    bound: Value,
}

impl Counted {
    /// Needs LLVM's `loop-simplify` form.
    pub fn recognise(cfg: &Cfg, header: usize, repeat: usize) -> Option<Self> {
        let blocks: Vec<_> = (header..repeat).filter_map(|node| cfg.block(node)).collect();
        let (head, latch, inside) = (blocks[0], *blocks.last()?, FxHashSet::from_iter(blocks.iter().copied()));
        let preheader = head.predecessors().into_iter().find(|from| !inside.contains(from))?;
        let back_edge = latch.terminator().filter(|end| end.is(LLVMBr))?;
        let (exit, repeats_if) = match back_edge.successors()[..] {
            [taken, exit] if taken == head => (exit, true),
            [exit, other] if other == head => (exit, false),
            _ => return None,
        };
        let leaves = |block: &Block| block.successors().iter().any(|to| !inside.contains(to));
        if blocks[..blocks.len() - 1].iter().any(leaves) || inside.contains(&exit) || preheader.successors() != [head] {
            return None;
        }

        let (mut variables, mut carried) = (Vec::new(), Vec::new());
        for phi in head.phis() {
            // One whose last value is wanted counts as carried.
            let is_internal = |found: &Variable| found.next.users().iter().all(|user| inside.contains(&user.block()));
            match Variable::recognise(phi, preheader, latch).filter(is_internal) {
                Some(variable) => variables.push(variable),
                None => {
                    carried.push(Carried { phi, start: phi.incoming_from(preheader)?, next: phi.incoming_from(latch)? })
                }
            }
        }
        let is_last_value = |phi: Value| carried.iter().any(|found| phi.operands() == [found.next]);
        let stays_inside = |user: Value| inside.contains(&user.block()) || user.is(LLVMPHI) && user.block() == exit;
        let mut users = blocks.iter().flat_map(|block| block.instructions()).flat_map(Value::users);
        if !(users.all(stays_inside) && exit.phis().into_iter().all(is_last_value)) {
            return None;
        }

        let test = back_edge.condition().filter(|test| test.is(LLVMICmp))?;
        let (tested, bound) = (test.operand(0), test.operand(1));
        let predicate = match (test.int_predicate(), repeats_if) {
            (LLVMIntNE, true) | (LLVMIntEQ, false) => LLVMIntNE,
            (LLVMIntSLT, true) | (LLVMIntSGE, false) => LLVMIntSLT,
            (LLVMIntULT, true) | (LLVMIntUGE, false) => LLVMIntULT,
            _ => return None,
        };
        // LLVM widens a counter, and may still compare its low half.
        let next = if tested.is(LLVMTrunc) && tested.ty().bits() == 32 { tested.operand(0) } else { tested };
        let first = variables.iter().find(|variable| variable.next == next && variable.step == 1)?.start;
        let bound_changes = bound.is_instruction() && inside.contains(&bound.block());
        (!bound_changes).then_some(Self { blocks, preheader, exit, variables, carried, first, predicate, bound })
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    pub fn back_edge(&self) -> Value {
        self.blocks.last().and_then(|latch| latch.terminator()).expect("the latch ends in a branch")
    }

    /// The arguments and the earlier instructions that the loop uses.
    pub fn inputs(&self) -> Vec<Value> {
        let mut seen: FxHashSet<_> = self.instructions().collect();
        let operands = self.instructions().flat_map(Value::operands);
        operands
            .filter(|&operand| (operand.is_instruction() || operand.is_argument()) && seen.insert(operand))
            .collect()
    }

    pub fn contains(&self, value: Value) -> bool {
        value.is_instruction() && self.blocks.contains(&value.block())
    }

    /// The number of iterations, if the code shows it.
    pub fn known_iterations(&self) -> Option<u32> {
        let (first, bound) = (self.first.as_int()?, self.bound.as_int()?);
        (0 <= first && first < bound).then(|| u32::try_from(bound - first).ok())?
    }

    /// The number of iterations, and whether that is right: a loop that starts past its bound runs once all the same.
    pub fn iterations(&self, build: &Builder) -> (Value, Value) {
        let first = build.zext(self.first, self.bound.ty());
        (build.sub(self.bound, first), build.icmp(self.predicate, first, self.bound))
    }
}
