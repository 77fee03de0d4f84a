//! Emits one instruction by its strategy.

use weft_ir::effects;
use weft_llvm::Value;
use weft_llvm::names::*;

use super::values::{Values, pack};
use super::{Context, atomic, mask, memory, operation, primitive, serial, wide_division};
use crate::plan::strategy::Strategy;

pub fn emit(values: &mut Values, context: &Context, inst: Value) {
    let plan = values.plan;
    values.code.build.locate(Some(inst));
    let mut for_each_part = |emit_part: &dyn Fn(&mut Values, usize) -> Value| {
        let sources = values.shape(inst).sources;
        for part in plan.tile.leaders(sources) {
            let result = emit_part(values, part);
            values.define(inst, sources, part, result);
        }
    };
    match plan.strategies.of(inst) {
        Strategy::Scalar => for_each_part(&|values, part| emit_scalar(values, inst, part)),
        Strategy::Vector => for_each_part(&|values, part| values.compute_vector(inst, part)),
        Strategy::WideDivision => for_each_part(&|values, part| {
            let [dividend, divisor] = [0, 1].map(|at| values.vector(inst.operand(at), part));
            wide_division::divide(&values.code.build, inst.opcode().expect("it is a division"), dividend, divisor)
        }),
        Strategy::Primitive(primitive) => {
            for_each_part(&|values, part| primitive::emit(values, context, inst, primitive, part))
        }
        Strategy::CombinedAtomic => for_each_part(&|values, part| atomic::emit_combined(values, inst, part)),
        Strategy::VectorCall(number) => {
            for_each_part(&|values, part| context.versions.emit_call(values, inst, number, part))
        }
        Strategy::LaneByLane { unrolled } => for_each_part(&|values, part| serial::emit(values, inst, part, unrolled)),
        Strategy::Access(number) => {
            let bundle = &plan.facts.accesses.bundles[number];
            if bundle.anchor() == inst {
                memory::emit(values, bundle, &plan.strategies.accesses[number]);
            }
        }
        Strategy::Packed => {
            if let Some(pack) = plan.packs.of(inst).filter(|pack| pack.anchor == inst) {
                pack::emit(values, pack);
            }
        }
        Strategy::Omitted | Strategy::OnDemand => {}
        Strategy::Phi | Strategy::Branch => unreachable!("control flow emits these"),
    }
}

/// Lane 0 of an instruction that has a stride.
fn emit_scalar(values: &mut Values, inst: Value, part: usize) -> Value {
    let (code, shape) = (values.code, values.shape(inst));
    if !shape.is_uniform() && (inst.is(LLVMSExt) || inst.is(LLVMZExt)) {
        return values.extended(inst.operand(0), inst.ty(), values.extends_signed(inst), part);
    }
    let operands: Vec<_> = inst.operands().into_iter().map(|operand| values.scalar(operand, part)).collect();
    let calls = inst.is(LLVMCall) && !inst.callee().is_some_and(|callee| callee.is_declaration());
    if calls || effects::touches_memory(inst) {
        let any = values.mask.any_of(code, shape.sources, part);
        return values.only_if(any, inst.ty(), |_| code.copy_with(inst, &operands));
    }
    let really_runs = mask::is_full(values.mask.parts[part]) || values.mask.occupied && code.tile.agrees_on(shape);
    if really_runs && (shape.is_uniform() || !inst.is_disjoint()) {
        code.copy_with(inst, &operands)
    } else {
        operation::speculate(code, inst, &operands)
    }
}
