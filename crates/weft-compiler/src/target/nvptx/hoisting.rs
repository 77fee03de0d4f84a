//! Moves instructions up to an earlier place in their block, with the arithmetic that they need.

use rustc_hash::FxHashSet;
use weft_ir::effects;
use weft_llvm::names::*;
use weft_llvm::{Builder, Value};

/// How deep to look into the arithmetic of an operand.
const MAX_DEPTH: u32 = 10;

/// The place before one instruction.
pub struct Place {
    start: Value,
    /// The instructions from `start` on that have been seen, and have not moved.
    below: FxHashSet<Value>,
}

impl Place {
    pub fn before(start: Value) -> Self {
        Self { start, below: FxHashSet::from_iter([start]) }
    }

    /// Must be called for each instruction after the place in turn.
    pub fn see(&mut self, inst: Value) {
        self.below.insert(inst);
    }

    /// Makes the operands of `inst` ready at this place, if only arithmetic has to move for that.
    pub fn raise_operands(&mut self, inst: Value) -> bool {
        let can_move = self.can_move_operands(inst, MAX_DEPTH);
        if can_move {
            inst.operands().into_iter().for_each(|operand| self.raise(operand));
        }
        can_move
    }

    pub fn raise(&mut self, inst: Value) {
        if self.below.remove(&inst) {
            inst.operands().into_iter().for_each(|operand| self.raise(operand));
            Builder::before(self.start).move_here(inst);
        }
    }

    fn can_move_operands(&self, inst: Value, depth: u32) -> bool {
        let can_move = |operand| depth > 0 && is_arithmetic(operand) && self.can_move_operands(operand, depth - 1);
        inst.operands().into_iter().filter(|operand| self.below.contains(operand)).all(can_move)
    }
}

/// Whether the assembler makes `inst` a branch round a rare path.
pub fn hides_a_branch(inst: Value) -> bool {
    let is_wide_division = effects::is_division(inst) && inst.ty().scalar().bits() > 32;
    inst.is(LLVMFDiv)
        || inst.called_intrinsic().as_deref() == Some("llvm.sqrt")
        || is_wide_division && !inst.operand(1).is_constant()
}

fn is_arithmetic(inst: Value) -> bool {
    const INTRINSICS: [&str; 7] =
        ["llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax", "llvm.abs", "llvm.fabs", "llvm.fma"];
    let is_intrinsic = inst.called_intrinsic().is_some_and(|name| INTRINSICS.contains(&name.as_str()));
    let is_plain =
        matches!(inst.opcode(), Some(LLVMGetElementPtr | LLVMSelect | LLVMICmp | LLVMExtractElement | LLVMFNeg));
    (is_plain || is_intrinsic || inst.is_binary() || inst.is_cast()) && !hides_a_branch(inst)
}
