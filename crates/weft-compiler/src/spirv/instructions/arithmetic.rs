//! Arithmetic, bit operations and comparisons.

use rspirv::spirv::Op;

use super::flags::with_flags;
use super::{Operation, Translated};
use crate::spirv::Result;
use crate::spirv::builder::Builder;
use crate::spirv::ty::Ty;
use crate::spirv::value::Val;

/// The operations that are one LLVM instruction on two operands of one type.
fn plain_operation(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IAdd => "add",
        Op::ISub => "sub",
        Op::IMul => "mul",
        Op::UDiv => "udiv",
        Op::SDiv => "sdiv",
        Op::UMod => "urem",
        Op::SRem => "srem",
        Op::FAdd => "fadd",
        Op::FSub => "fsub",
        Op::FMul => "fmul",
        Op::FDiv => "fdiv",
        Op::BitwiseAnd | Op::LogicalAnd => "and",
        Op::BitwiseOr | Op::LogicalOr => "or",
        Op::BitwiseXor => "xor",
        _ => return None,
    })
}

fn comparison(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => "icmp eq",
        Op::INotEqual | Op::LogicalNotEqual | Op::PtrNotEqual => "icmp ne",
        Op::UGreaterThan => "icmp ugt",
        Op::UGreaterThanEqual => "icmp uge",
        Op::ULessThan => "icmp ult",
        Op::ULessThanEqual => "icmp ule",
        Op::SGreaterThan => "icmp sgt",
        Op::SGreaterThanEqual => "icmp sge",
        Op::SLessThan => "icmp slt",
        Op::SLessThanEqual => "icmp sle",
        Op::FOrdEqual => "fcmp oeq",
        Op::FOrdNotEqual | Op::LessOrGreater => "fcmp one",
        Op::FOrdGreaterThan => "fcmp ogt",
        Op::FOrdGreaterThanEqual => "fcmp oge",
        Op::FOrdLessThan => "fcmp olt",
        Op::FOrdLessThanEqual => "fcmp ole",
        Op::FUnordEqual => "fcmp ueq",
        Op::FUnordNotEqual => "fcmp une",
        Op::FUnordGreaterThan => "fcmp ugt",
        Op::FUnordGreaterThanEqual => "fcmp uge",
        Op::FUnordLessThan => "fcmp ult",
        Op::FUnordLessThanEqual => "fcmp ule",
        Op::Ordered => "fcmp ord",
        Op::Unordered => "fcmp uno",
        _ => return None,
    })
}

fn classification(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IsNan => "isnan",
        Op::IsInf => "isinf",
        Op::IsFinite => "isfinite",
        Op::IsNormal => "isnormal",
        Op::SignBitSet => "signbit",
        _ => return None,
    })
}

pub(super) fn translate(build: &mut Builder, inst: &Operation, ty: &Ty) -> Translated {
    if let Some(operation) = plain_operation(inst.op) {
        let [a, b] = inst.values(0)?;
        return Ok(Some(build.binary(&with_flags(operation, inst), &a, &b)));
    }
    if let Some(comparison) = comparison(inst.op) {
        let [a, b] = inst.values(0)?;
        return Ok(Some(build.compare(comparison, &a, &b)));
    }
    if let Some(function) = classification(inst.op) {
        return classify(build, function, &inst.value(0)?, ty).map(Some);
    }
    let only = || inst.value(0);
    Ok(Some(match inst.op {
        Op::SNegate => only().map(|x| build.binary(&with_flags("sub", inst), &Val::zero(ty), &x))?,
        Op::FNegate => only().map(|x| build.emit(ty, format_args!("fneg {x}")))?,
        Op::Not | Op::LogicalNot => only().map(|x| build.binary("xor", &x, &Val::splat(ty, -1)))?,
        Op::Any => only().and_then(|x| build.reduce("or", &x))?,
        Op::All => only().and_then(|x| build.reduce("and", &x))?,
        Op::BitReverse => only().and_then(|x| on_bits(build, "bit_reverse", "bitreverse", x))?,
        Op::BitCount => {
            let count = on_bits(build, "popcount", "ctpop", only()?)?;
            build.resize(&count, ty, false)?
        }
        Op::BitwiseFunctionINTEL => by_truth_table(build, inst.values(0)?, inst.number(3)?),
        Op::FmaKHR => build.builtin("fma", ty, &inst.values::<3>(0)?)?,
        Op::Select => inst.values(0).map(|[condition, a, b]| build.select(&condition, &a, &b))?,
        Op::ShiftLeftLogical => shift(build, inst, "shl")?,
        Op::ShiftRightLogical => shift(build, inst, "lshr")?,
        Op::ShiftRightArithmetic => shift(build, inst, "ashr")?,
        Op::FRem => inst.values::<2>(0).and_then(|args| build.builtin("fmod", ty, &args))?,
        Op::SMod | Op::FMod => modulo(build, inst)?,
        Op::VectorTimesScalar => {
            let [vector, factor] = inst.values(0)?;
            let factors = build.compose(ty, &vec![factor; ty.length() as usize])?;
            build.binary(&with_flags("fmul", inst), &vector, &factors)
        }
        Op::Dot => {
            let [a, b] = inst.values(0)?;
            let products = build.binary("fmul contract", &a, &b);
            build.reduce("fadd contract", &products)?
        }
        Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => two_part(build, inst, ty)?,
        Op::BitFieldInsert => bit_field(build, inst, "bitfield_insert", 2, ty)?,
        Op::BitFieldSExtract => bit_field(build, inst, "bitfield_extract_signed", 1, ty)?,
        Op::BitFieldUExtract => bit_field(build, inst, "bitfield_extract_unsigned", 1, ty)?,
        Op::SDot | Op::SDotAccSat => integer_dot(build, inst, [true, true], ty)?,
        Op::SUDot | Op::SUDotAccSat => integer_dot(build, inst, [true, false], ty)?,
        Op::UDot | Op::UDotAccSat => integer_dot(build, inst, [false, false], ty)?,
        _ => return Ok(None),
    }))
}

fn classify(build: &mut Builder, function: &str, value: &Val, ty: &Ty) -> Result<Val> {
    let elements = build.elements(value)?;
    let truths = elements.into_iter().map(|x| build.builtin(function, &Ty::Bool, &[x])).collect::<Result<Vec<_>>>()?;
    build.compose(ty, &truths)
}

/// Calls OpenCL C's `function`, or LLVM's `intrinsic` for a width that OpenCL C lacks.
fn on_bits(build: &mut Builder, function: &str, intrinsic: &str, value: Val) -> Result<Val> {
    let ty = value.ty.clone();
    if ty.has_odd_width() {
        Ok(build.intrinsic(intrinsic, &ty, &[value]))
    } else {
        build.builtin(function, &ty, &[value])
    }
}

/// Bit `n` of `table` is the result where the operands' bits spell `n`, with the first operand lowest.
fn by_truth_table(build: &mut Builder, operands: [Val; 3], table: u64) -> Val {
    let (ones, mut result) = (Val::splat(&operands[0].ty, -1), Val::zero(&operands[0].ty));
    for row in (0..8).filter(|row| table >> row & 1 != 0) {
        let mut term = ones.clone();
        for (place, operand) in operands.iter().enumerate() {
            let factor = if row >> place & 1 != 0 { operand.clone() } else { build.binary("xor", operand, &ones) };
            term = build.binary("and", &term, &factor);
        }
        result = build.binary("or", &result, &term);
    }
    result
}

/// Too large a count gives an undefined value in SPIR-V, which is milder than LLVM's poison.
fn shift(build: &mut Builder, inst: &Operation, operation: &str) -> Result<Val> {
    let [value, count] = inst.values(0)?;
    let count = build.resize(&count, &value.ty, false)?;
    let count = match value.ty.bits()? {
        bits if bits.is_power_of_two() => build.binary("and", &count, &Val::splat(&value.ty, bits - 1)),
        bits => build.binary("urem", &count, &Val::splat(&value.ty, bits)),
    };
    Ok(build.binary(&with_flags(operation, inst), &value, &count))
}

/// The remainder with the divisor's sign.
fn modulo(build: &mut Builder, inst: &Operation) -> Result<Val> {
    let [dividend, divisor] = inst.values(0)?;
    let (remainder, [less, differs, add]) = if inst.op == Op::FMod {
        let remainder = build.builtin("fmod", &divisor.ty, &[dividend, divisor.clone()])?;
        (remainder, ["fcmp olt", "fcmp one", "fadd"])
    } else {
        (build.binary("srem", &dividend, &divisor), ["icmp slt", "icmp ne", "add"])
    };
    let zero = Val::zero(&divisor.ty);
    let signs = [&remainder, &divisor].map(|value| build.compare(less, value, &zero));
    let (opposed, nonzero) = (build.binary("xor", &signs[0], &signs[1]), build.compare(differs, &remainder, &zero));
    let (wrong, moved) = (build.binary("and", &opposed, &nonzero), build.binary(add, &remainder, &divisor));
    Ok(build.select(&wrong, &moved, &remainder))
}

/// The operations whose result is a pair: the low bits, and what did not fit into them.
fn two_part(build: &mut Builder, inst: &Operation, ty: &Ty) -> Result<Val> {
    let [a, b] = inst.values(0)?.map(|value| value.with_sign(inst.op == Op::SMulExtended));
    let parts = if matches!(inst.op, Op::IAddCarry | Op::ISubBorrow) {
        let adds = inst.op == Op::IAddCarry;
        let low = build.binary(if adds { "add" } else { "sub" }, &a, &b);
        let wrapped = build.compare("icmp ult", if adds { &low } else { &a }, &b);
        [low, build.cast("zext", &wrapped, &a.ty)]
    } else {
        [build.binary("mul", &a, &b), build.builtin("mul_hi", &a.ty.clone(), &[a, b])?]
    };
    build.compose(ty, &parts)
}

/// The operands are `values` of the result's type, an offset and a count.
fn bit_field(build: &mut Builder, inst: &Operation, function: &str, values: usize, ty: &Ty) -> Result<Val> {
    let mut args = inst.values_from(0)?;
    for number in args.iter_mut().skip(values) {
        *number = build.resize(number, &Ty::I32, false)?;
    }
    build.builtin(function, ty, &args)
}

fn integer_dot(build: &mut Builder, inst: &Operation, signed: [bool; 2], ty: &Ty) -> Result<Val> {
    let mut widened = |index: usize| {
        let mut vector = inst.value(index)?;
        if vector.ty.length() == 1 {
            vector = build.cast("bitcast", &vector, &Ty::Int(8).vector(4));
        }
        build.resize(&vector, &vector.ty.with_scalar(ty.scalar().clone()), signed[index])
    };
    let (a, b) = (widened(0)?, widened(1)?);
    let products = build.binary("mul", &a, &b);
    let sum = build.reduce("add", &products)?;
    if matches!(inst.op, Op::SDot | Op::SUDot | Op::UDot) {
        return Ok(sum);
    }
    let args = [sum, inst.value(2)?].map(|value| value.with_sign(signed[0]));
    build.builtin("add_sat", ty, &args)
}
