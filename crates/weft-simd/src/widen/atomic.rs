//! Makes one atomic operation of those that a vector's lanes apply to one address.
//!
//! The result is that of the lanes taking their turns in order, with nothing between them.

use weft_llvm::names::*;
use weft_llvm::{AtomicOp, Builder, Type, Value};

use super::{Widener, mask};
use crate::analysis::Facts;

/// The operand with which an operation on integers changes nothing.
fn neutral(op: AtomicOp, ty: Type) -> Option<i64> {
    let lowest = -1i64 << (ty.bits().clamp(1, 64) - 1);
    Some(match op {
        LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpSub => 0,
        LLVMAtomicRMWBinOpOr | LLVMAtomicRMWBinOpXor | LLVMAtomicRMWBinOpUMax => 0,
        LLVMAtomicRMWBinOpAnd | LLVMAtomicRMWBinOpUMin => -1,
        LLVMAtomicRMWBinOpMax => lowest,
        LLVMAtomicRMWBinOpMin => !lowest,
        _ => return None,
    })
}

/// The intrinsic that joins a vector of operands into one, for an operation with a [`neutral`].
fn reduction(op: AtomicOp) -> &'static str {
    match op {
        LLVMAtomicRMWBinOpAnd => "llvm.vector.reduce.and",
        LLVMAtomicRMWBinOpOr => "llvm.vector.reduce.or",
        LLVMAtomicRMWBinOpXor => "llvm.vector.reduce.xor",
        LLVMAtomicRMWBinOpMax => "llvm.vector.reduce.smax",
        LLVMAtomicRMWBinOpMin => "llvm.vector.reduce.smin",
        LLVMAtomicRMWBinOpUMax => "llvm.vector.reduce.umax",
        LLVMAtomicRMWBinOpUMin => "llvm.vector.reduce.umin",
        _ => "llvm.vector.reduce.add",
    }
}

/// What an atomic operation leaves in memory, as plain arithmetic on scalars or vectors.
pub fn atomic_result(build: &Builder, op: AtomicOp, old: Value, operand: Value) -> Option<Value> {
    let call = |name| build.intrinsic(name, &[old.ty()], &[old, operand]);
    Some(match op {
        LLVMAtomicRMWBinOpXchg => operand,
        LLVMAtomicRMWBinOpAdd => build.add(old, operand),
        LLVMAtomicRMWBinOpSub => build.sub(old, operand),
        LLVMAtomicRMWBinOpAnd => build.and(old, operand),
        LLVMAtomicRMWBinOpOr => build.or(old, operand),
        LLVMAtomicRMWBinOpXor => build.xor(old, operand),
        LLVMAtomicRMWBinOpMax => call("llvm.smax"),
        LLVMAtomicRMWBinOpMin => call("llvm.smin"),
        LLVMAtomicRMWBinOpUMax => call("llvm.umax"),
        LLVMAtomicRMWBinOpUMin => call("llvm.umin"),
        LLVMAtomicRMWBinOpFAdd => build.fadd(old, operand),
        LLVMAtomicRMWBinOpFSub => build.fsub(old, operand),
        _ => return None,
    })
}

pub fn combines(facts: &Facts, inst: Value) -> bool {
    inst.is(LLVMAtomicRMW)
        && facts.shapes.of(inst.operand(0)).is_uniform()
        && match inst.atomic_op() {
            LLVMAtomicRMWBinOpXchg => !inst.ty().is_ptr(),
            LLVMAtomicRMWBinOpFAdd | LLVMAtomicRMWBinOpFSub => !inst.is_used() && inst.ty().bits() >= 32,
            op => neutral(op, inst.ty()).is_some(),
        }
}

impl Widener<'_> {
    /// Needs [`combines`].
    pub(super) fn emit_combined_atomic(&mut self, inst: Value, part: usize) -> Value {
        let op = inst.atomic_op();
        let Some(neutral) = neutral(op, inst.ty()) else {
            let is_exchange = op == LLVMAtomicRMWBinOpXchg;
            return if is_exchange { self.emit_exchange(inst, part) } else { self.emit_float_sum(inst, part) };
        };
        let operands = self.vector(inst.operand(1), part);
        let neutral = operands.ty().const_int(neutral);
        let operands = self.build.select(self.mask.parts[part], operands, neutral);
        let total = self.build.intrinsic(reduction(op), &[operands.ty()], &[operands]);
        let old = self.emit_once(inst, part, total);

        let join = if op == LLVMAtomicRMWBinOpSub { LLVMAtomicRMWBinOpAdd } else { op };
        let apply = |op, a, b| atomic_result(&self.build, op, a, b).expect("it has a neutral operand");
        let widen_span = |joined, power: u32| apply(join, joined, self.shift_up(joined, 1 << power, neutral));
        let up_to_own = (0..self.tile.lanes.ilog2()).fold(operands, widen_span);
        apply(op, old, self.shift_up(up_to_own, 1, neutral))
    }

    /// Each lane gets the operand of the nearest lane below that is on. The last one's goes to memory.
    fn emit_exchange(&mut self, inst: Value, part: usize) -> Value {
        let (mut latest, mut found) = (self.vector(inst.operand(1), part), self.mask.parts[part]);
        let none = found.ty().zero();
        for by in (0..self.tile.lanes.ilog2()).map(|power| 1 << power) {
            latest = self.build.select(found, latest, self.shift_up(latest, by, latest));
            found = self.build.or(found, self.shift_up(found, by, none));
        }
        let last = self.build.extract_element(latest, Value::i64(i64::from(self.tile.lanes) - 1));
        let old = self.emit_once(inst, part, last);
        self.build.select(self.shift_up(found, 1, none), self.shift_up(latest, 1, old), old)
    }

    /// Runs `inst` with `operand` if any lane is on, and gives all lanes the old value.
    fn emit_once(&mut self, inst: Value, part: usize, operand: Value) -> Value {
        let address = self.scalar(inst.operand(0), part);
        let any = mask::any(&self.build, self.mask.parts[part]);
        let old = self.only_if(any, inst.ty(), |this| this.with_operands(inst, &[address, operand]));
        self.spread(old, 0)
    }

    /// Moves each element `by` lanes up. The lowest lanes come from `fill`.
    fn shift_up(&self, vector: Value, by: i32, fill: Value) -> Value {
        let width = self.tile.lanes as i32;
        self.build.shuffle(fill, vector, (0..width).map(|lane| width + lane - by))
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
