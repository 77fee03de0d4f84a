//! Makes one atomic operation of those that a vector's lanes apply to one address.
//!
//! The result is that of the lanes taking their turns in order, with nothing between them.

use weft_llvm::names::*;
use weft_llvm::{AtomicOp, Builder, Type, Value};

use super::mask;
use super::values::Values;
use crate::analysis::operation::neutral;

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

/// For an `atomicrmw` that the plan combines.
pub fn emit_combined(values: &mut Values, inst: Value, part: usize) -> Value {
    let (code, build) = (values.code, &values.code.build);
    let op = inst.atomic_op();
    let Some(neutral) = neutral(op, inst.ty()) else {
        let is_exchange = op == LLVMAtomicRMWBinOpXchg;
        return if is_exchange { emit_exchange(values, inst, part) } else { emit_float_sum(values, inst, part) };
    };
    let operands = values.vector(inst.operand(1), part);
    let neutral = operands.ty().const_int(neutral);
    let operands = build.select(values.mask.parts[part], operands, neutral);
    let total = build.intrinsic(reduction(op), &[operands.ty()], &[operands]);
    let old = emit_once(values, inst, part, total);

    let join = if op == LLVMAtomicRMWBinOpSub { LLVMAtomicRMWBinOpAdd } else { op };
    let apply = |op, a, b| atomic_result(build, op, a, b).expect("it has a neutral operand");
    let widen_span = |joined, power: u32| apply(join, joined, shift_up(build, joined, 1 << power, neutral));
    let up_to_own = (0..code.tile.lanes.ilog2()).fold(operands, widen_span);
    apply(op, old, shift_up(build, up_to_own, 1, neutral))
}

/// Each lane gets the operand of the nearest lane below that is on. The last one's goes to memory.
fn emit_exchange(values: &mut Values, inst: Value, part: usize) -> Value {
    let (code, build) = (values.code, &values.code.build);
    let (mut latest, mut found) = (values.vector(inst.operand(1), part), values.mask.parts[part]);
    let none = found.ty().zero();
    for by in (0..code.tile.lanes.ilog2()).map(|power| 1 << power) {
        latest = build.select(found, latest, shift_up(build, latest, by, latest));
        found = build.or(found, shift_up(build, found, by, none));
    }
    let last = build.extract_element(latest, Value::i64(i64::from(code.tile.lanes) - 1));
    let old = emit_once(values, inst, part, last);
    build.select(shift_up(build, found, 1, none), shift_up(build, latest, 1, old), old)
}

/// Runs `inst` with `operand` if any lane is on, and gives all lanes the old value.
fn emit_once(values: &mut Values, inst: Value, part: usize, operand: Value) -> Value {
    let (code, build) = (values.code, &values.code.build);
    let address = values.scalar(inst.operand(0), part);
    let any = mask::any(build, values.mask.parts[part]);
    let old = values.only_if(any, inst.ty(), |_| code.copy_with(inst, &[address, operand]));
    code.spread(old, 0)
}

/// Moves each element `by` lanes up. The lowest lanes come from `fill`.
fn shift_up(build: &Builder, vector: Value, by: i32, fill: Value) -> Value {
    let width = vector.ty().count() as i32;
    build.shuffle(fill, vector, (0..width).map(|lane| width + lane - by))
}

/// Rounding forbids adding up the lanes first, so they are added to the old value one by one, within one swap.
fn emit_float_sum(values: &mut Values, inst: Value, part: usize) -> Value {
    let (code, build) = (values.code, &values.code.build);
    let (operands, lanes) = (values.vector(inst.operand(1), part), values.mask.parts[part]);
    let terms = if inst.atomic_op() == LLVMAtomicRMWBinOpFSub { build.fneg(operands) } else { operands };
    let terms = build.select(lanes, terms, terms.ty().const_float(-0.0));
    let (address, bits) = (values.scalar(inst.operand(0), part), Type::int(inst.ty().bits()));
    values.only_if(mask::any(build, lanes), Type::void(), |_| {
        let relaxed = LLVMAtomicOrderingMonotonic;
        let first = (build.load(bits, address).set_ordering(relaxed), build.block());
        let (attempt, done) = (code.new_block(), code.new_block());
        build.br(attempt);
        build.seek_end(attempt);
        let seen = build.phi(bits, &[first]);
        let sum = build.intrinsic("llvm.vector.reduce.fadd", &[terms.ty()], &[build.bitcast(seen, inst.ty()), terms]);
        let swap = build.cmpxchg(address, seen, build.bitcast(sum, bits), inst.ordering(), relaxed);
        seen.add_incoming(build.extract(swap, 0), attempt);
        build.cond_br(build.extract(swap, 1), done, attempt);
        build.seek_end(done);
        swap
    });
    operands.ty().poison()
}
