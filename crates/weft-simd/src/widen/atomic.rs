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
        && match inst.atomic_op() {
            LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpSub => true,
            LLVMAtomicRMWBinOpFAdd | LLVMAtomicRMWBinOpFSub => !inst.is_used() && inst.ty().bits() >= 32,
            op => !inst.is_used() && reduction(op, inst.ty()).is_some(),
        }
}

impl Widener<'_> {
    /// Needs [`combines`].
    pub(super) fn emit_combined_atomic(&mut self, inst: Value, part: usize) -> Value {
        if inst.ty().is_float() {
            return self.emit_float_sum(inst, part);
        }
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

    /// Rounding forbids adding up the lanes first, so they are added to the old value one by one, within one swap.
    fn emit_float_sum(&mut self, inst: Value, part: usize) -> Value {
        let (operands, lanes) = (self.vector(inst.operand(1), part), self.mask.parts[part]);
        let terms = if inst.atomic_op() == LLVMAtomicRMWBinOpFSub { self.build.fneg(operands) } else { operands };
        let terms = self.build.select(lanes, terms, terms.ty().const_float(-0.0));
        let (address, bits) = (self.scalar(inst.operand(0), part), Type::int(inst.ty().bits()));
        self.only_if(mask::any(&self.build, lanes), Type::void(), |this| {
            let (build, relaxed) = (&this.build, LLVMAtomicOrderingMonotonic);
            let first = (build.load(bits, address).set_ordering(relaxed), build.block());
            let (attempt, done) = (this.function.append_block(""), this.function.append_block(""));
            build.br(attempt);
            build.seek_end(attempt);
            let seen = build.phi(bits, &[first]);
            let sum =
                build.intrinsic("llvm.vector.reduce.fadd", &[terms.ty()], &[build.bitcast(seen, inst.ty()), terms]);
            let swap = build.cmpxchg(address, seen, build.bitcast(sum, bits), inst.ordering(), relaxed);
            seen.add_incoming(build.extract(swap, 0), attempt);
            build.cond_br(build.extract(swap, 1), done, attempt);
            build.seek_end(done);
            swap
        });
        operands.ty().poison()
    }
}
