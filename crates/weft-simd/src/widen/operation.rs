//! Operations that touch no memory, on scalars and on vectors.

use weft_llvm::names::*;
use weft_llvm::{Type, Value};

use super::{Widener, mask};
use crate::analysis::effects;
use crate::analysis::intrinsic::{Elementwise, is_back_end_elementwise};
use crate::division;
use crate::primitive::{self, Primitive};

fn is_scalar(ty: Type) -> bool {
    ty.bits() != 0
}

pub fn has_vector_form(inst: Value) -> bool {
    let on_scalars = || is_scalar(inst.ty()) && inst.operands().iter().all(|operand| is_scalar(operand.ty()));
    let has_index = |at: u32| inst.operand(at).as_uint().is_some_and(|index| index < inst.operand(0).ty().count());
    let packs = |ty: Type| !ty.scalar().is_ptr() && ty.scalar().bits() <= 64;
    match inst.opcode() {
        Some(LLVMExtractValue | LLVMInsertValue | LLVMFreeze | LLVMShuffleVector) => true,
        Some(LLVMExtractElement) => has_index(1),
        Some(LLVMInsertElement) => has_index(2),
        Some(LLVMSelect) => is_scalar(inst.operand(0).ty()),
        Some(LLVMBitCast) if !on_scalars() => {
            let (from, to) = (inst.operand(0).ty(), inst.ty());
            let (a, b) = (from.scalar().bits(), to.scalar().bits());
            (packs(from) || packs(to)) && (a.is_multiple_of(b) || b.is_multiple_of(a))
        }
        Some(LLVMCall) => Elementwise::of(inst).is_some() || is_back_end_elementwise(inst),
        Some(LLVMFNeg | LLVMICmp | LLVMFCmp | LLVMGetElementPtr) => on_scalars(),
        _ => (inst.is_binary() || inst.is_cast()) && on_scalars(),
    }
}

/// How many of an operation's operands become vectors. A call's others are a flag and its function.
pub fn vector_operands(inst: Value) -> usize {
    if !inst.is(LLVMCall) {
        return inst.operand_count() as usize;
    }
    inst.args().len() - usize::from(Elementwise::of(inst).is_some_and(|intrinsic| intrinsic.has_flag))
}

impl Widener<'_> {
    /// Lane 0 of an instruction that has a stride.
    pub(super) fn emit_scalar(&mut self, inst: Value, part: usize) -> Value {
        let shape = self.shape(inst);
        if !shape.is_uniform() && (inst.is(LLVMSExt) || inst.is(LLVMZExt)) {
            return self.extended(inst.operand(0), inst.ty(), self.extends_signed(inst), part);
        }
        let operands: Vec<_> = inst.operands().into_iter().map(|operand| self.scalar(operand, part)).collect();
        let calls = inst.is(LLVMCall) && !inst.callee().is_some_and(|callee| callee.is_declaration());
        if calls || effects::touches_memory(inst) {
            let any = self.any_of(&self.mask, shape.sources, part);
            return self.only_if(any, inst.ty(), |this| this.with_operands(inst, &operands));
        }
        let really_runs = mask::is_full(self.mask.parts[part]) || self.mask.occupied && self.tile.agrees_on(shape);
        if really_runs && (shape.is_uniform() || !inst.is_disjoint()) {
            self.with_operands(inst, &operands)
        } else {
            self.speculate(inst, &operands)
        }
    }

    pub(super) fn with_operands(&self, inst: Value, operands: &[Value]) -> Value {
        let copy = self.build.copy(inst);
        operands.iter().zip(0..).for_each(|(&operand, index)| copy.set_operand(index, operand));
        copy
    }

    /// Computes `inst` for scalar operands that it may never have had.
    pub(super) fn speculate(&self, inst: Value, operands: &[Value]) -> Value {
        match (inst.opcode(), operands) {
            (Some(opcode), &[a, b]) if effects::is_division(inst) => division::divide(&self.build, opcode, a, b),
            (_, &[a, b]) if inst.is_disjoint() => self.build.add(a, b),
            (Some(LLVMCall), [args @ .., callee]) if Primitive::of(inst).is_none() => self.build.call(*callee, args),
            _ => self.with_operands(inst, operands).drop_poison_flags(),
        }
    }

    /// The scalar of a uniform value, where an instruction takes either form.
    fn narrowest(&mut self, value: Value, part: usize) -> Value {
        if self.shape(value).is_uniform() { self.scalar(value, part) } else { self.vector(value, part) }
    }

    /// Needs [`has_vector_form`].
    pub(super) fn emit_vector(&mut self, inst: Value, part: usize) -> Value {
        let takes_scalar = |at| inst.is(LLVMGetElementPtr) || inst.is(LLVMSelect) && at == 0;
        let form = |at| match inst.operand(at) {
            operand if takes_scalar(at) => self.narrowest(operand, part),
            operand => self.vector(operand, part),
        };
        let operands: Vec<_> = (0..vector_operands(inst) as u32).map(form).collect();
        self.operate(inst, self.wide_type(inst.ty()), &operands)
    }

    /// Does what `inst` does, to its [`vector_operands`] and with a result of type `ty`.
    pub(super) fn operate(&self, inst: Value, ty: Type, operands: &[Value]) -> Value {
        let opcode = inst.opcode().unwrap_or(LLVMUnreachable);
        if opcode == LLVMCall {
            return self.call_on_vectors(inst, ty, operands);
        }
        let (build, first) = (&self.build, operands[0]);
        let index = |at| inst.operand(at).as_uint().unwrap_or(0) as u32;
        match opcode {
            LLVMGetElementPtr => build.gep(inst.gep_source(), first, &operands[1..]),
            LLVMSelect if first.ty().is_vector() => self.blend(first, operands[1], operands[2]),
            LLVMSelect => build.select(first, operands[1], operands[2]),
            LLVMFNeg => build.fneg(first),
            LLVMFreeze => build.freeze(first),
            LLVMICmp => build.icmp(inst.int_predicate(), first, operands[1]),
            LLVMFCmp => build.fcmp(inst.real_predicate(), first, operands[1]),
            LLVMExtractElement => build.extract(first, index(1)),
            LLVMInsertElement => build.insert(first, operands[1], index(2)),
            LLVMExtractValue => inst.indices().into_iter().fold(first, |whole, index| build.extract(whole, index)),
            LLVMInsertValue => self.insert_at(first, operands[1], &inst.indices()),
            LLVMShuffleVector => {
                let count = first.ty().count() as u32;
                let pick = |at: i32| {
                    u32::try_from(at)
                        .map_or(ty.element().poison(), |at| build.extract(operands[(at / count) as usize], at % count))
                };
                build.aggregate(ty, inst.shuffle_mask().into_iter().map(pick))
            }
            LLVMBitCast if !(ty.is_vector() && first.ty().is_vector()) => self.repack(first, ty),
            // x86 is better at the signed forms.
            LLVMZExt if inst.is_non_negative() => build.sext(first, ty),
            LLVMUIToFP if inst.is_non_negative() => build.cast(LLVMSIToFP, first, ty),
            _ if inst.is_cast() => build.cast(opcode, first, ty),
            _ if effects::is_division(inst) => division::divide_vectors(build, opcode, first, operands[1]),
            _ => build.binary(opcode, first, operands[1]),
        }
    }

    fn call_on_vectors(&self, call: Value, ty: Type, vectors: &[Value]) -> Value {
        let args = [vectors, &call.args()[vectors.len()..]].concat();
        if let Some(intrinsic) = Elementwise::of(call) {
            return self.build.intrinsic(&intrinsic.name, &intrinsic.overloads(ty, &args), &args);
        }
        let name = format!("{}.{}", call.called_value().name(), ty.count());
        let params: Vec<_> = args.iter().map(|arg| arg.ty()).collect();
        self.build.call(primitive::declare_query(self.module, &name, ty, &params), &args)
    }

    fn insert_at(&self, whole: Value, member: Value, path: &[u32]) -> Value {
        let [index, rest @ ..] = path else { return member };
        self.build.insert(whole, self.insert_at(self.build.extract(whole, *index), member, rest), *index)
    }

    /// A `bitcast` to or from one of the program's own vectors, as shifts.
    fn repack(&self, from: Value, to: Type) -> Value {
        let build = &self.build;
        let leaf = |ty: Type| if ty.is_array() { ty.element() } else { ty };
        let integer = |ty: Type| ty.with_scalar(Type::int(ty.scalar().bits()));
        let (source, target) = (integer(leaf(from.ty())), integer(leaf(to)));
        let (have, want) = (source.scalar().bits(), target.scalar().bits());
        let input = |index| build.bitcast(if from.ty().is_array() { build.extract(from, index) } else { from }, source);
        let output = |index: u32| {
            let bits = if want <= have {
                build.zext(
                    build.lshr(input(index * want / have), source.const_int((index * want % have).into())),
                    target,
                )
            } else {
                // An unused element may be poison, which must not spread to the others.
                let piece = |at: u32| {
                    build.shl(
                        build.zext(build.freeze(input(index * want / have + at)), target),
                        target.const_int((at * have).into()),
                    )
                };
                (1..want / have).fold(piece(0), |bits, at| build.or(bits, piece(at)))
            };
            build.bitcast(bits, leaf(to))
        };
        if to.is_array() { build.aggregate(to, (0..to.count() as u32).map(output)) } else { output(0) }
    }
}
