//! Addresses that differ between lanes, kept as a scalar base and a narrow index for as long as possible.

use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};

use super::Widener;
use crate::analysis::shape::gep_terms;

/// `base` plus `scale` times `index`, extended.
#[derive(Clone, Copy)]
pub struct Indexed {
    pub base: Value,
    pub index: Value,
    signed: bool,
    scale: i64,
}

impl Indexed {
    /// The address for `index`, which is this one's or a lane of it.
    pub fn at(&self, build: &Builder, index: Value) -> Value {
        let wide = index.ty().with_scalar(Type::i64());
        let index = if self.signed { build.sext(index, wide) } else { build.zext(index, wide) };
        build.gep(Type::i8().array(self.scale as u64), self.base, &[index])
    }
}

impl Widener<'_> {
    /// `None` where the lanes' pointers have no common base.
    pub(super) fn indexed(&mut self, pointer: Value, part: usize) -> Option<Indexed> {
        let (mut root, mut offset, mut terms) = (pointer, 0i64, Vec::new());
        for _ in 0..6 {
            if self.shape(root).is_varying() && (root.is(LLVMGetElementPtr) || root.is(LLVMAddrSpaceCast)) {
                if root.is(LLVMGetElementPtr) {
                    let (constant, indices) = gep_terms(root, self.facts.shapes.layout);
                    offset = offset.wrapping_add(constant);
                    terms.extend(indices);
                }
                root = root.operand(0);
            }
        }
        let step = self.shape(root).step()?;
        let (uniform, varying): (Vec<_>, Vec<_>) =
            terms.into_iter().partition(|&(index, _)| self.shape(index).is_uniform());
        let bytes = |build: &Builder, index: Value, scale| {
            let wide = index.ty().with_scalar(Type::i64());
            build.mul(build.sext(index, wide), wide.const_int(scale))
        };
        let offset = uniform.into_iter().fold(Value::i64(offset), |sum, (index, scale)| {
            self.build.add(sum, bytes(&self.build, self.scalar(index, part), scale))
        });
        let base = self.build.offset(self.build.pointer_cast(self.scalar(root, part), pointer.ty()), offset);
        Some(match varying[..] {
            [] if step.unsigned_abs() < 1 << 24 => {
                Indexed { base, index: self.steps(Type::i32(), step), signed: true, scale: 1 }
            }
            [(index, scale @ 1..)] if step == 0 => {
                let extends = index.is(LLVMSExt) || index.is(LLVMZExt);
                let signed = !index.is(LLVMZExt) || index.is_non_negative();
                Indexed {
                    base,
                    index: self.vector(if extends { index.operand(0) } else { index }, part),
                    signed,
                    scale,
                }
            }
            _ => {
                let index = varying.into_iter().fold(self.steps(Type::i64(), step), |sum, (index, scale)| {
                    let index = self.vector(index, part);
                    self.build.add(sum, bytes(&self.build, index, scale))
                });
                Indexed { base, index, signed: true, scale: 1 }
            }
        })
    }

    /// A vector of each lane's `pointer` plus `offset` bytes.
    pub(super) fn pointers(&mut self, pointer: Value, offset: i64, part: usize) -> Value {
        match self.indexed(pointer, part) {
            Some(indexed) => Indexed { base: self.build.offset(indexed.base, Value::i64(offset)), ..indexed }
                .at(&self.build, indexed.index),
            None => {
                let pointers = self.vector(pointer, part);
                self.build.offset(pointers, Value::i64(offset))
            }
        }
    }

    /// Points the lanes that are off at harmless memory.
    pub(super) fn disarm(&mut self, pointers: Value, lanes: Value) -> Value {
        if super::mask::is_full(lanes) {
            return pointers;
        }
        let sink = self.sink(pointers.ty().element());
        self.build.select(lanes, pointers, self.build.splat(sink, self.tile.lanes))
    }

    /// Each lane's `pointer` plus `offset` bytes, or harmless memory where it is off.
    pub(super) fn lane_pointers(&mut self, pointer: Value, offset: i64, part: usize, lanes: Value) -> Vec<Value> {
        let each = 0..self.tile.lanes;
        if super::mask::is_full(lanes)
            && let Some(indexed) = self.indexed(pointer, part)
        {
            let build = &self.build;
            let indexed = Indexed { base: build.offset(indexed.base, Value::i64(offset)), ..indexed };
            return each.map(|lane| indexed.at(build, build.extract(indexed.index, lane))).collect();
        }
        let pointers = self.pointers(pointer, offset, part);
        let pointers = self.disarm(pointers, lanes);
        each.map(|lane| self.build.extract(pointers, lane)).collect()
    }
}
