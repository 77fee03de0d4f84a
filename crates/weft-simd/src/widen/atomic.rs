//! Makes one atomic operation of those that a vector's lanes apply to one address.
//!
//! The result is that of the lanes taking their turns in order, with nothing between them.

use weft_llvm::names::*;
use weft_llvm::{AtomicOp, Type, Value};

use super::{Widener, mask};
use crate::analysis::Facts;

/// The operation's reduction intrinsic, and the operand that changes nothing.
fn reduction(op: AtomicOp, ty: Type) -> Option<(&'static str, i64)> {
    let lowest = -1i64 << (ty.bits().clamp(1, 64) - 1);
    Some(match op {
        LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpSub => ("llvm.vector.reduce.add", 0),
        LLVMAtomicRMWBinOpAnd => ("llvm.vector.reduce.and", -1),
        LLVMAtomicRMWBinOpOr => ("llvm.vector.reduce.or", 0),
        LLVMAtomicRMWBinOpXor => ("llvm.vector.reduce.xor", 0),
        LLVMAtomicRMWBinOpMax => ("llvm.vector.reduce.smax", lowest),
        LLVMAtomicRMWBinOpMin => ("llvm.vector.reduce.smin", !lowest),
        LLVMAtomicRMWBinOpUMax => ("llvm.vector.reduce.umax", 0),
        LLVMAtomicRMWBinOpUMin => ("llvm.vector.reduce.umin", -1),
        _ => return None,
    })
}

pub fn combines(facts: &Facts, inst: Value) -> bool {
    inst.is(LLVMAtomicRMW)
        && facts.shapes.of(inst.operand(0)).is_uniform()
        && reduction(inst.atomic_op(), inst.ty()).is_some()
        && (!inst.is_used() || matches!(inst.atomic_op(), LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpSub))
}

impl Widener<'_> {
    /// Needs [`combines`].
    pub(super) fn emit_combined_atomic(&mut self, inst: Value, part: usize) -> Value {
        let (name, neutral) = reduction(inst.atomic_op(), inst.ty()).unwrap_or_default();
        let (operands, lanes) = (self.vector(inst.operand(1), part), self.mask.parts[part]);
        let operands = self.build.select(lanes, operands, operands.ty().const_int(neutral));
        let total = self.build.intrinsic(name, &[operands.ty()], &[operands]);
        let address = self.scalar(inst.operand(0), part);
        let old =
            self.only_if(mask::any(&self.build, lanes), inst.ty(), |this| this.with_operands(inst, &[address, total]));

        let (build, width) = (&self.build, self.tile.lanes as i32);
        let from_below =
            |vector: Value, by| build.shuffle(vector.ty().zero(), vector, (0..width).map(|lane| width + lane - by));
        let sums = (0..width.ilog2()).fold(operands, |sums, power| build.add(sums, from_below(sums, 1 << power)));
        let opcode = if inst.atomic_op() == LLVMAtomicRMWBinOpSub { LLVMSub } else { LLVMAdd };
        build.binary(opcode, self.spread(old, 0), build.sub(sums, operands))
    }
}
