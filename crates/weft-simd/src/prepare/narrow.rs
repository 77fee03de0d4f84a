//! Computes in 16 bits what provably fits them, so that a register holds twice the lanes.
//!
//! C promotes every pixel to `int`, and LLVM narrows only what is truncated in the end without a minimum or a maximum.

use rustc_hash::FxHashMap;
use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};

/// The least and the most that an `int` can be.
#[derive(Clone, Copy)]
struct Bounds(i64, i64);

impl Bounds {
    fn around(values: [i64; 4]) -> Self {
        values.into_iter().fold(Self(i64::MAX, i64::MIN), |all, value| Self(all.0.min(value), all.1.max(value)))
    }

    fn fits_signed(self) -> bool {
        self.0 >= i16::MIN.into() && self.1 <= i16::MAX.into()
    }

    fn fits_unsigned(self) -> bool {
        self.0 >= 0 && self.1 <= u16::MAX.into()
    }
}

/// An `int`, as 16 bits that extend to it with their sign if it may be negative.
#[derive(Clone, Copy)]
struct Short {
    value: Value,
    bounds: Bounds,
}

/// Leaves unused instructions behind.
pub fn shorten(function: Value) {
    let mut shorts = FxHashMap::default();
    for block in weft_ir::cfg::reverse_post_order(function.entry(), |block| block.successors()) {
        for inst in block.instructions().into_iter().filter(|inst| inst.ty() == Type::i32() && !inst.is(LLVMPHI)) {
            let build = Builder::before(inst);
            if let Some(short) = extension(&build, inst) {
                shorts.insert(inst, short);
            } else if let Some(short) = saturation(&build, inst, &shorts).or_else(|| operation(&build, inst, &shorts)) {
                let opcode = if short.bounds.0 < 0 { LLVMSExt } else { LLVMZExt };
                let extended = build.cast(opcode, short.value, Type::i32());
                inst.replace_uses(extended);
                shorts.insert(extended, short);
            }
        }
    }
}

/// For a byte. Two shorts seldom have a sum that fits.
fn extension(build: &Builder, inst: Value) -> Option<Short> {
    let opcode = inst.opcode().filter(|opcode| matches!(opcode, LLVMZExt | LLVMSExt))?;
    let bounds = if opcode == LLVMZExt { Bounds(0, 255) } else { Bounds(-128, 127) };
    (inst.operand(0).ty() == Type::i8())
        .then(|| Short { value: build.cast(opcode, inst.operand(0), Type::i16()), bounds })
}

fn short_of(value: Value, shorts: &FxHashMap<Value, Short>) -> Option<Short> {
    let constant = |number| Short { value: Type::i16().const_int(number), bounds: Bounds(number, number) };
    let short = shorts.get(&value).copied().or_else(|| value.as_int().map(constant));
    short.filter(|short| short.bounds.fits_signed() || short.bounds.fits_unsigned())
}

/// A sum or a difference of two unsigned bytes that is clamped to a byte.
fn saturation(build: &Builder, inst: Value, shorts: &FxHashMap<Value, Short>) -> Option<Short> {
    let (opcode, name) = match (inst.called_intrinsic()?.as_str(), inst.args().get(1)?.as_int()?) {
        ("llvm.umin" | "llvm.smin", 255) => (LLVMAdd, "llvm.uadd.sat"),
        ("llvm.smax", 0) => (LLVMSub, "llvm.usub.sat"),
        _ => return None,
    };
    let sum = Some(shorts.get(&inst.operand(0))?.value).filter(|sum| sum.is(opcode))?;
    let byte = |at| Some(sum.operand(at)).filter(|wide| wide.is(LLVMZExt)).map(|wide| wide.operand(0));
    let bytes = build.intrinsic(name, &[Type::i8()], &[byte(0)?, byte(1)?]);
    Some(Short { value: build.zext(bytes, Type::i16()), bounds: Bounds(0, 255) })
}

fn operation(build: &Builder, inst: Value, shorts: &FxHashMap<Value, Short>) -> Option<Short> {
    let name = inst.called_intrinsic();
    let first = u32::from(inst.is(LLVMSelect));
    if !(inst.is_binary() || inst.is(LLVMSelect) || name.is_some() && inst.args().len() == 2) {
        return None;
    }
    let a = short_of(inst.operand(first), shorts)?;
    if name.as_deref() == Some("llvm.abs") {
        let bounds = Bounds(0, a.bounds.1.max(-a.bounds.0));
        let magnitude = || build.intrinsic("llvm.abs", &[Type::i16()], &[a.value, Value::bool(false)]);
        return a.bounds.fits_signed().then(|| Short { value: magnitude(), bounds });
    }
    let b = short_of(inst.operand(first + 1), shorts).filter(|b| !(a.value.is_constant() && b.value.is_constant()))?;
    let (Bounds(a_least, a_most), Bounds(b_least, b_most)) = (a.bounds, b.bounds);
    let corners = |apply: fn(i64, i64) -> i64| {
        Bounds::around([apply(a_least, b_least), apply(a_least, b_most), apply(a_most, b_least), apply(a_most, b_most)])
    };
    let (is_unsigned, is_signed) = (a_least >= 0 && b_least >= 0, a.bounds.fits_signed() && b.bounds.fits_signed());
    let shifts = b_least == b_most && (0..16).contains(&b_least);
    let pick = |unsigned, signed| {
        build.intrinsic(if is_unsigned { unsigned } else { signed }, &[Type::i16()], &[a.value, b.value])
    };
    let binary = |opcode| build.binary(opcode, a.value, b.value);
    let (bounds, value) = match (inst.opcode()?, name.as_deref()) {
        (LLVMAdd, _) => (corners(|a, b| a + b), binary(LLVMAdd)),
        (LLVMSub, _) => (corners(|a, b| a - b), binary(LLVMSub)),
        (LLVMMul, _) => (corners(|a, b| a * b), binary(LLVMMul)),
        (LLVMShl, _) if shifts => (corners(|a, b| a << b), binary(LLVMShl)),
        (LLVMLShr | LLVMAShr, _) if shifts && is_unsigned => (corners(|a, b| a >> b), binary(LLVMLShr)),
        (LLVMAShr, _) if shifts && is_signed => (corners(|a, b| a >> b), binary(LLVMAShr)),
        (LLVMAnd, _) if is_unsigned => (Bounds(0, a_most.min(b_most)), binary(LLVMAnd)),
        (LLVMOr, _) if is_unsigned => (Bounds(0, a_most + b_most), binary(LLVMOr)),
        (LLVMSelect, _) => {
            (Bounds::around([a_least, a_most, b_least, b_most]), build.select(inst.operand(0), a.value, b.value))
        }
        (_, Some("llvm.smin")) if is_unsigned || is_signed => (corners(i64::min), pick("llvm.umin", "llvm.smin")),
        (_, Some("llvm.smax")) if is_unsigned || is_signed => (corners(i64::max), pick("llvm.umax", "llvm.smax")),
        (_, Some("llvm.umin")) if is_unsigned => (corners(i64::min), pick("llvm.umin", "llvm.smin")),
        (_, Some("llvm.umax")) if is_unsigned => (corners(i64::max), pick("llvm.umax", "llvm.smax")),
        _ => return None,
    };
    (bounds.fits_signed() || bounds.fits_unsigned()).then_some(Short { value, bounds })
}
