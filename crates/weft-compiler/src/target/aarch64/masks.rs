//! Keeps masks as vectors of whole lanes, and uses them as they are.
//!
//! LLVM does not know that a mask from another block has all bits of a lane set or none, so it would compare it with
//! zero at each use. And it tests for any or all lanes by a sum across the register, which is slow.

use rustc_hash::FxHashSet;
use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};

use super::REGISTER_BITS;
use crate::target::wide_masks;

/// Must be the last change to the IR.
pub fn widen(function: Value) {
    let lane = usual_lane(function);
    let masks = Masks { wide: wide_masks::widen(function, lane), lane };
    for inst in function.instructions() {
        let replacement = match inst.opcode() {
            Some(LLVMSelect) => masks.blend(inst),
            Some(LLVMICmp) => masks.test(inst),
            Some(LLVMSExt) if !masks.wide.contains(&inst) => {
                masks.behind(inst.operand(0)).map(|wide| Builder::before(inst).sext(wide, inst.ty()))
            }
            _ => None,
        };
        // What is left unused makes no code.
        replacement.inspect(|&value| inst.replace_uses(value));
    }
}

/// The width that most comparisons of vectors give their masks, and that most blends want.
fn usual_lane(function: Value) -> Type {
    let width = |inst: Value| {
        let ty = match inst.opcode()? {
            LLVMICmp | LLVMFCmp => inst.operand(0).ty(),
            LLVMSelect if inst.operand(0).ty().is_vector() => inst.ty(),
            _ => return None,
        };
        ty.is_vector().then(|| ty.element().bits())
    };
    let widths: Vec<_> = function.instructions().into_iter().filter_map(width).collect();
    // Of equal counts the last wins.
    let usual = [8, 16, 64, 32].into_iter().max_by_key(|bits| widths.iter().filter(|&width| width == bits).count());
    Type::int(usual.unwrap_or(32))
}

/// A comparison of a mask's bits with all ones, or else with zero.
pub struct MaskTest {
    pub mask: Value,
    pub of_all: bool,
}

impl MaskTest {
    pub fn of(inst: Value) -> Option<Self> {
        let is_equality = inst.is(LLVMICmp) && matches!(inst.int_predicate(), LLVMIntEQ | LLVMIntNE);
        let (bits, with) = is_equality.then(|| (inst.operand(0), inst.operand(1)))?;
        let mask = (bits.is(LLVMBitCast) && bits.ty().is_int()).then(|| bits.operand(0))?;
        let (lanes, of_all) = (bits.ty().bits(), with == with.ty().ones());
        let is_regular = lanes > 1 && lanes.is_power_of_two() && mask.ty() == Type::i1().vector(lanes);
        (is_regular && (of_all || with.is_zero())).then_some(Self { mask, of_all })
    }
}

struct Masks {
    wide: FxHashSet<Value>,
    lane: Type,
}

impl Masks {
    /// The wide mask that `mask` was narrowed from.
    fn behind(&self, mask: Value) -> Option<Value> {
        let is_sign_test = mask.is(LLVMICmp) && mask.int_predicate() == LLVMIntSLT && mask.operand(1).is_zero();
        is_sign_test.then(|| mask.operand(0)).filter(|wide| self.wide.contains(wide))
    }

    /// A `select` as the bitwise one, `bsl`.
    fn blend(&self, select: Value) -> Option<Value> {
        let (wide, ty) = (self.behind(select.operand(0))?, select.ty());
        if ty.element().is_ptr() || ty.element().bits() < u8::BITS {
            return None;
        }
        let (build, words) = (Builder::before(select), ty.with_scalar(Type::int(ty.element().bits())));
        // A lane that is not chosen may be poison.
        let [then, otherwise] = [1, 2].map(|side| build.bitcast(build.freeze(select.operand(side)), words));
        let on = build.sext(wide, words);
        Some(build.bitcast(build.or(build.and(on, then), build.and(build.not(on), otherwise)), ty))
    }

    fn test(&self, comparison: Value) -> Option<Value> {
        let MaskTest { mask, of_all } = MaskTest::of(comparison).filter(|_| comparison.is_used())?;
        let (lanes, predicate) = (mask.ty().count() as u32, comparison.int_predicate());
        let build = Builder::before(comparison);
        let ty = Type::int(self.lane.bits().max(u64::BITS / lanes)).vector(lanes);
        let word = fold_to_word(&build, build.sext(self.behind(mask).unwrap_or(mask), ty), of_all);
        Some(build.icmp(predicate, word, if of_all { word.ty().ones() } else { word.ty().zero() }))
    }
}

/// 64 bits that are all set if all of `wide` are, or else that are all clear if all of `wide` are.
fn fold_to_word(build: &Builder, wide: Value, of_all: bool) -> Value {
    let words = wide.ty().element().bits() * wide.ty().count() as u32 / u32::BITS;
    if words == 2 {
        return build.bitcast(wide, Type::i64());
    }
    let registers = weft_simd::rechunk(build, vec![build.bitcast(wide, Type::i32().vector(words))], REGISTER_BITS / 32);
    let join = |a, b| if of_all { build.and(a, b) } else { build.or(a, b) };
    let joined = registers.into_iter().reduce(join).expect("a mask has lanes");
    let pairwise = if of_all { "llvm.aarch64.neon.uminp" } else { "llvm.aarch64.neon.umaxp" };
    let pairs = build.intrinsic(pairwise, &[joined.ty()], &[joined, joined]);
    build.extract(build.bitcast(pairs, Type::i64().vector(2)), 0)
}
