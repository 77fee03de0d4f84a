//! Arithmetic, bit operations and comparisons.

use rspirv::spirv::{Decoration, FPFastMathMode, Op};

use super::Translated;
use crate::spirv::Result;
use crate::spirv::binary::Instruction;
use crate::spirv::emit::Val;
use crate::spirv::reader::Reader;
use crate::spirv::types::Ty;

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

impl Reader<'_> {
    pub(super) fn arithmetic(&mut self, inst: &Instruction, ty: &Ty) -> Translated {
        if let Some(operation) = plain_operation(inst.op) {
            let [a, b] = self.operands(inst, 0)?;
            return Ok(Some(self.binary(&self.with_flags(operation, inst), &a, &b)));
        }
        if let Some(comparison) = comparison(inst.op) {
            let [a, b] = self.operands(inst, 0)?;
            return Ok(Some(self.compare(comparison, &a, &b)));
        }
        if let Some(function) = classification(inst.op) {
            let value = self.operand(inst, 0)?;
            let elements = self.elements(&value)?;
            let truths =
                elements.into_iter().map(|x| self.builtin(function, &Ty::Bool, &[x])).collect::<Result<Vec<_>>>()?;
            return self.compose(ty, &truths).map(Some);
        }
        let mut only = || self.operand(inst, 0);
        Ok(Some(match inst.op {
            Op::SNegate => only().map(|x| self.binary(&self.with_flags("sub", inst), &Val::zero(ty), &x))?,
            Op::FNegate => only().map(|x| self.emit(ty, format_args!("fneg {x}")))?,
            Op::Not | Op::LogicalNot => only().map(|x| self.binary("xor", &x, &Val::splat(ty, -1)))?,
            Op::Any => only().and_then(|x| self.reduce("or", &x))?,
            Op::All => only().and_then(|x| self.reduce("and", &x))?,
            Op::BitReverse => only().and_then(|x| self.builtin("bit_reverse", ty, &[x]))?,
            Op::BitCount => {
                let count = only().and_then(|x| self.builtin("popcount", &x.ty.clone(), &[x]))?;
                self.resize(&count, ty, false)?
            }
            Op::Select => self.operands(inst, 0).map(|[condition, a, b]| self.select(&condition, &a, &b))?,
            Op::ShiftLeftLogical => self.shift(inst, "shl")?,
            Op::ShiftRightLogical => self.shift(inst, "lshr")?,
            Op::ShiftRightArithmetic => self.shift(inst, "ashr")?,
            Op::FRem => self.operands::<2>(inst, 0).and_then(|args| self.builtin("fmod", ty, &args))?,
            Op::SMod | Op::FMod => self.modulo(inst)?,
            Op::VectorTimesScalar => {
                let [vector, factor] = self.operands(inst, 0)?;
                let factors = self.compose(ty, &vec![factor; ty.length() as usize])?;
                self.binary(&self.with_flags("fmul", inst), &vector, &factors)
            }
            Op::Dot => {
                let [a, b] = self.operands(inst, 0)?;
                let products = self.binary("fmul contract", &a, &b);
                self.reduce("fadd contract", &products)?
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => self.two_part(inst, ty)?,
            Op::BitFieldInsert => self.bit_field(inst, "bitfield_insert", 2, ty)?,
            Op::BitFieldSExtract => self.bit_field(inst, "bitfield_extract_signed", 1, ty)?,
            Op::BitFieldUExtract => self.bit_field(inst, "bitfield_extract_unsigned", 1, ty)?,
            Op::SDot | Op::SDotAccSat => self.integer_dot(inst, [true, true], ty)?,
            Op::SUDot | Op::SUDotAccSat => self.integer_dot(inst, [true, false], ty)?,
            Op::UDot | Op::UDotAccSat => self.integer_dot(inst, [false, false], ty)?,
            _ => return Ok(None),
        }))
    }

    /// `operation` with what the decorations and the build options let LLVM assume.
    fn with_flags(&self, operation: &str, inst: &Instruction) -> String {
        let has = |decoration| self.decorations.has(inst.id, decoration);
        let mode = self.decorations.literal(inst.id, Decoration::FPFastMathMode).unwrap_or(0);
        let mode = FPFastMathMode::from_bits_truncate(mode);
        let fast = mode.contains(FPFastMathMode::FAST) || self.options.fast_relaxed_math;
        let (finite, inexact) = (fast || self.options.finite_math_only, fast || self.options.unsafe_math);
        let flags: &[_] = match operation {
            "add" | "sub" | "mul" | "shl" => {
                &[(has(Decoration::NoSignedWrap), "nsw"), (has(Decoration::NoUnsignedWrap), "nuw")]
            }
            "fadd" | "fsub" | "fmul" | "fdiv" => &[
                (finite || mode.contains(FPFastMathMode::NOT_NAN), "nnan"),
                (finite || mode.contains(FPFastMathMode::NOT_INF), "ninf"),
                (inexact || self.options.no_signed_zeros || mode.contains(FPFastMathMode::NSZ), "nsz"),
                (inexact || mode.contains(FPFastMathMode::ALLOW_RECIP), "arcp"),
                (inexact, "reassoc afn"),
                (inexact || self.contracts && !has(Decoration::NoContraction), "contract"),
            ],
            _ => &[],
        };
        flags.iter().filter(|(on, _)| *on).fold(operation.into(), |text, (_, flag)| text + " " + flag)
    }

    /// Too large a count gives an undefined value in SPIR-V, which is milder than LLVM's poison.
    fn shift(&mut self, inst: &Instruction, operation: &str) -> Result<Val> {
        let [value, count] = self.operands(inst, 0)?;
        let count = self.resize(&count, &value.ty, false)?;
        let count = self.binary("and", &count, &Val::splat(&value.ty, value.ty.bits()? - 1));
        Ok(self.binary(&self.with_flags(operation, inst), &value, &count))
    }

    /// The remainder with the divisor's sign.
    fn modulo(&mut self, inst: &Instruction) -> Result<Val> {
        let [dividend, divisor] = self.operands(inst, 0)?;
        let (remainder, [less, differs, add]) = if inst.op == Op::FMod {
            let remainder = self.builtin("fmod", &divisor.ty, &[dividend, divisor.clone()])?;
            (remainder, ["fcmp olt", "fcmp one", "fadd"])
        } else {
            (self.binary("srem", &dividend, &divisor), ["icmp slt", "icmp ne", "add"])
        };
        let zero = Val::zero(&divisor.ty);
        let signs = [&remainder, &divisor].map(|value| self.compare(less, value, &zero));
        let (opposed, nonzero) = (self.binary("xor", &signs[0], &signs[1]), self.compare(differs, &remainder, &zero));
        let (wrong, moved) = (self.binary("and", &opposed, &nonzero), self.binary(add, &remainder, &divisor));
        Ok(self.select(&wrong, &moved, &remainder))
    }

    /// The operations whose result is a pair: the low bits, and what did not fit into them.
    fn two_part(&mut self, inst: &Instruction, ty: &Ty) -> Result<Val> {
        let [a, b] = self.operands(inst, 0)?.map(|value| value.with_sign(inst.op == Op::SMulExtended));
        let parts = if matches!(inst.op, Op::IAddCarry | Op::ISubBorrow) {
            let adds = inst.op == Op::IAddCarry;
            let low = self.binary(if adds { "add" } else { "sub" }, &a, &b);
            let wrapped = self.compare("icmp ult", if adds { &low } else { &a }, &b);
            [low, self.cast("zext", &wrapped, &a.ty)]
        } else {
            [self.binary("mul", &a, &b), self.builtin("mul_hi", &a.ty.clone(), &[a, b])?]
        };
        self.compose(ty, &parts)
    }

    /// The operands are `values` of the result's type, an offset and a count.
    fn bit_field(&mut self, inst: &Instruction, function: &str, values: usize, ty: &Ty) -> Result<Val> {
        let mut args = self.values_of(inst.operands)?;
        for number in args.iter_mut().skip(values) {
            *number = self.resize(number, &Ty::I32, false)?;
        }
        self.builtin(function, ty, &args)
    }

    fn integer_dot(&mut self, inst: &Instruction, signed: [bool; 2], ty: &Ty) -> Result<Val> {
        let mut widened = |index: usize| {
            let mut vector = self.operand(inst, index)?;
            if vector.ty.length() == 1 {
                vector = self.cast("bitcast", &vector, &Ty::Int(8).vector(4));
            }
            self.resize(&vector, &vector.ty.with_scalar(ty.scalar().clone()), signed[index])
        };
        let (a, b) = (widened(0)?, widened(1)?);
        let products = self.binary("mul", &a, &b);
        let sum = self.reduce("add", &products)?;
        if matches!(inst.op, Op::SDot | Op::SUDot | Op::UDot) {
            return Ok(sum);
        }
        let args = [sum, self.operand(inst, 2)?].map(|value| value.with_sign(signed[0]));
        self.builtin("add_sat", ty, &args)
    }
}
