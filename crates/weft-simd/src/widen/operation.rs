//! Operations that touch no memory, on scalars and on vectors.

use weft_ir::{Primitive, division, effects};
use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};

use super::code::Code;
use crate::analysis::intrinsic::Elementwise;
use crate::analysis::primitive::is_query;

/// Computes `inst` for scalar operands that it may never have had.
pub fn speculate(code: &Code, inst: Value, operands: &[Value]) -> Value {
    match (inst.opcode(), operands) {
        (Some(opcode), &[a, b]) if effects::is_division(inst) => division::divide(&code.build, opcode, a, b),
        (_, &[a, b]) if inst.is_disjoint() => code.build.add(a, b),
        (Some(LLVMCall), [args @ .., callee]) if !Primitive::of(inst).is_some_and(is_query) => {
            code.build.call(*callee, args)
        }
        _ => code.copy_with(inst, operands).drop_poison_flags(),
    }
}

/// Does what `inst` does, to vectors of its operands and with a result of type `ty`.
pub fn on_vectors(code: &Code, inst: Value, ty: Type, operands: &[Value]) -> Value {
    let opcode = inst.opcode().unwrap_or(LLVMUnreachable);
    if opcode == LLVMCall {
        return call_on_vectors(code, inst, ty, operands);
    }
    let (build, first) = (&code.build, operands[0]);
    let index = |at| inst.operand(at).as_uint().unwrap_or(0) as u32;
    match opcode {
        LLVMGetElementPtr => build.gep(inst.gep_source(), first, &operands[1..]),
        LLVMSelect if first.ty().is_vector() => code.blend(first, operands[1], operands[2]),
        LLVMSelect => build.select(first, operands[1], operands[2]),
        LLVMFNeg => build.fneg(first),
        LLVMFreeze => build.freeze(first),
        LLVMICmp => build.icmp(inst.int_predicate(), first, operands[1]),
        LLVMFCmp => build.fcmp(inst.real_predicate(), first, operands[1]),
        LLVMExtractElement => build.extract(first, index(1)),
        LLVMInsertElement => build.insert(first, operands[1], index(2)),
        LLVMExtractValue => inst.indices().into_iter().fold(first, |whole, index| build.extract(whole, index)),
        LLVMInsertValue => insert_at(build, first, operands[1], &inst.indices()),
        LLVMShuffleVector => {
            let count = first.ty().count() as u32;
            let pick = |at: i32| {
                u32::try_from(at)
                    .map_or(ty.element().poison(), |at| build.extract(operands[(at / count) as usize], at % count))
            };
            build.aggregate(ty, inst.shuffle_mask().into_iter().map(pick))
        }
        LLVMBitCast if !(ty.is_vector() && first.ty().is_vector()) => repack(build, first, ty),
        // x86 is better at the signed forms.
        LLVMZExt if inst.is_non_negative() => build.sext(first, ty),
        LLVMUIToFP if inst.is_non_negative() => build.cast(LLVMSIToFP, first, ty),
        _ if inst.is_cast() => build.cast(opcode, first, ty),
        _ if effects::is_division(inst) => division::divide_vectors(build, opcode, first, operands[1]),
        _ => build.binary(opcode, first, operands[1]),
    }
}

fn call_on_vectors(code: &Code, call: Value, ty: Type, vectors: &[Value]) -> Value {
    let args = [vectors, &call.args()[vectors.len()..]].concat();
    if let Some(intrinsic) = Elementwise::of(call) {
        return code.build.intrinsic(&intrinsic.name, &intrinsic.overloads(ty, &args), &args);
    }
    Primitive::of(call).expect("it has a vector form").call(code.module, &code.build, &args)
}

fn insert_at(build: &Builder, whole: Value, member: Value, path: &[u32]) -> Value {
    let [index, rest @ ..] = path else { return member };
    build.insert(whole, insert_at(build, build.extract(whole, *index), member, rest), *index)
}

/// A `bitcast` to or from one of the program's own vectors, as shifts.
fn repack(build: &Builder, from: Value, to: Type) -> Value {
    let leaf = |ty: Type| if ty.is_array() { ty.element() } else { ty };
    let integer = |ty: Type| ty.with_scalar(Type::int(ty.scalar().bits()));
    let (source, target) = (integer(leaf(from.ty())), integer(leaf(to)));
    let (have, want) = (source.scalar().bits(), target.scalar().bits());
    let input = |index| build.bitcast(if from.ty().is_array() { build.extract(from, index) } else { from }, source);
    let output = |index: u32| {
        let bits = if want <= have {
            build.zext(build.lshr(input(index * want / have), source.const_int((index * want % have).into())), target)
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
