//! Addresses that differ between lanes, kept as a scalar base and a narrow index for as long as possible.

use weft_ir::effects::gep_terms;
use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value, space};

use crate::analysis::shape::Shapes;
use crate::widen::mask;
use crate::widen::values::Values;

/// The most offsets and casts that are looked through for a common base.
const MAX_DEPTH: usize = 6;
/// With a shorter step than this, every lane's offset fits 32 bits.
const NARROW_STEP: u64 = 1 << 24;

/// `base` plus `scale` times `index`, extended.
#[derive(Clone, Copy)]
pub struct Indexed {
    pub base: Value,
    pub index: Value,
    signed: bool,
    scale: i64,
}

impl Indexed {
    /// `None` where the lanes' pointers have no common base.
    pub fn of(values: &mut Values, pointer: Value, part: usize) -> Option<Self> {
        let (code, build, shapes) = (values.code, &values.code.build, &values.plan.facts.shapes);
        let (root, constant, terms) = peel_offsets(shapes, pointer, |at| shapes.of(at).is_varying());
        let step = values.shape(root).step()?;
        let (uniform, varying): (Vec<_>, Vec<_>) =
            terms.into_iter().partition(|&(index, _)| values.shape(index).is_uniform());
        let add_term = |sum, index: Value, scale| {
            let wide = index.ty().with_scalar(Type::i64());
            build.add(sum, build.mul(build.sext(index, wide), wide.const_int(scale)))
        };
        let add_uniform = |sum, (index, scale)| add_term(sum, values.scalar(index, part), scale);
        let offset = uniform.into_iter().fold(Value::i64(constant), add_uniform);
        let base = build.offset(build.pointer_cast(values.scalar(root, part), pointer.ty()), offset);
        Some(match varying[..] {
            [] if step.unsigned_abs() < NARROW_STEP => {
                Self { base, index: code.steps(Type::i32(), step), signed: true, scale: 1 }
            }
            [(index, scale @ 1..)] if step == 0 => {
                let narrow = if index.is(LLVMSExt) || index.is(LLVMZExt) { index.operand(0) } else { index };
                let signed = !index.is(LLVMZExt) || index.is_non_negative();
                Self { base, index: values.vector(narrow, part), signed, scale }
            }
            _ if let Some(local) = Self::in_local_memory(values, pointer, part) => local,
            _ => {
                let add_varying = |sum, (index, scale)| add_term(sum, values.vector(index, part), scale);
                let index = varying.into_iter().fold(code.steps(Type::i64(), step), add_varying);
                Self { base, index, signed: true, scale: 1 }
            }
        })
    }

    /// Any offset from the start of an area of local memory fits 32 bits, so their sum is right even if its terms wrap.
    fn in_local_memory(values: &mut Values, pointer: Value, part: usize) -> Option<Self> {
        let (code, build, shapes) = (values.code, &values.code.build, &values.plan.facts.shapes);
        let (area, constant, terms) = peel_offsets(shapes, pointer, |_| true);
        if !(area.is_argument() && area.ty().address_space() == space::LOCAL && shapes.of(area).is_uniform()) {
            return None;
        }
        let ty = Type::i32().vector(code.tile.lanes);
        let add_term = |sum, (index, scale): (Value, i64)| {
            let is_extended = (index.is(LLVMSExt) || index.is(LLVMZExt)) && index.operand(0).ty().bits() == 32;
            let index = values.vector(if is_extended { index.operand(0) } else { index }, part);
            build.add(sum, build.mul(build.sext(index, ty), ty.const_int(scale)))
        };
        let index = terms.into_iter().fold(ty.const_int(constant), add_term);
        Some(Self { base: build.pointer_cast(values.scalar(area, part), pointer.ty()), index, signed: true, scale: 1 })
    }

    /// The aligned words that hold each lane's byte, and the bits that lie below that byte in them.
    pub fn words(self, build: &Builder) -> (Self, Value) {
        let bytes = match self.scale {
            1 if self.index.ty().scalar().bits() >= 32 => self.index,
            scale => {
                let wide = self.index.ty().with_scalar(Type::i64());
                let index = if self.signed { build.sext(self.index, wide) } else { build.zext(self.index, wide) };
                build.mul(index, wide.const_int(scale))
            }
        };
        let (ty, lanes) = (bytes.ty(), bytes.ty().count() as u32);
        let past_word = build.and(build.pointer_cast(self.base, Type::i64()), Value::i64(3));
        // Split, so that no sum can wrap.
        let low = build.add(build.and(bytes, ty.const_int(3)), build.splat(build.zext(past_word, ty.scalar()), lanes));
        let high = build.binary(if self.signed { LLVMAShr } else { LLVMLShr }, bytes, ty.const_int(2));
        let index = build.add(high, build.lshr(low, ty.const_int(2)));
        let base = build.offset(self.base, build.sub(Value::i64(0), past_word));
        let bits = build.shl(build.and(low, ty.const_int(3)), ty.const_int(3));
        (Self { base, index, signed: true, scale: 4 }, build.zext(bits, Type::i32().vector(lanes)))
    }

    pub fn plus(self, build: &Builder, bytes: i64) -> Self {
        Self { base: build.offset(self.base, Value::i64(bytes)), ..self }
    }

    /// The address for `index`, which is this one's or a lane of it.
    pub fn at(&self, build: &Builder, index: Value) -> Value {
        let wide = index.ty().with_scalar(Type::i64());
        let index = if self.signed { build.sext(index, wide) } else { build.zext(index, wide) };
        build.gep(Type::i8().array(self.scale as u64), self.base, &[index])
    }
}

/// The pointer under those offsets of `pointer` that are `peeled`, their constant bytes, and each other index with its scale.
fn peel_offsets(
    shapes: &Shapes,
    mut pointer: Value,
    peeled: impl Fn(Value) -> bool,
) -> (Value, i64, Vec<(Value, i64)>) {
    let (mut offset, mut terms) = (0i64, Vec::new());
    for _ in 0..MAX_DEPTH {
        if !(peeled(pointer) && (pointer.is(LLVMGetElementPtr) || pointer.is(LLVMAddrSpaceCast))) {
            break;
        }
        if pointer.is(LLVMGetElementPtr) {
            let (constant, indices) = gep_terms(pointer, shapes.layout);
            offset = offset.wrapping_add(constant);
            terms.extend(indices);
        }
        pointer = pointer.operand(0);
    }
    (pointer, offset, terms)
}

/// A vector of each lane's `pointer` plus `offset` bytes.
pub fn vector(values: &mut Values, pointer: Value, offset: i64, part: usize) -> Value {
    let build = &values.code.build;
    match Indexed::of(values, pointer, part) {
        Some(indexed) => indexed.plus(build, offset).at(build, indexed.index),
        None => build.offset(values.vector(pointer, part), Value::i64(offset)),
    }
}

/// Each lane's `pointer` plus `offset` bytes, or the sink where it is off.
pub fn each_lane(values: &mut Values, pointer: Value, offset: i64, part: usize, lanes: Value) -> Vec<Value> {
    let (code, build) = (values.code, &values.code.build);
    let each = 0..code.tile.lanes;
    if mask::is_full(lanes)
        && let Some(indexed) = Indexed::of(values, pointer, part)
    {
        let indexed = indexed.plus(build, offset);
        return each.map(|lane| indexed.at(build, build.extract(indexed.index, lane))).collect();
    }
    let pointers = code.or_sink(lanes, vector(values, pointer, offset, part));
    each.map(|lane| build.extract(pointers, lane)).collect()
}
