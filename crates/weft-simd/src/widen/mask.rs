//! Which lanes are on. Masks are never poison.

use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};

use super::Widener;
use crate::analysis::shape::Sources;
use crate::{Extent, primitive};

#[derive(Clone, Default)]
pub struct Mask {
    /// A vector of `i1` for each part.
    pub parts: Vec<Value>,
    /// Whether some lane of some part is known to be on.
    pub occupied: bool,
}

pub fn is_full(mask: Value) -> bool {
    mask == mask.ty().ones()
}

pub fn and(build: &Builder, a: Value, b: Value) -> Value {
    if is_full(a) || a == b {
        b
    } else if is_full(b) {
        a
    } else {
        build.and(a, b)
    }
}

pub fn or(build: &Builder, a: Value, b: Value) -> Value {
    if is_full(a) || a == b {
        a
    } else if is_full(b) {
        b
    } else {
        build.or(a, b)
    }
}

/// The mask as an integer, lane 0 lowest.
pub fn bits(build: &Builder, mask: Value) -> Value {
    let ty = Type::int(mask.ty().count() as u32);
    if is_full(mask) { ty.ones() } else { build.bitcast(mask, ty) }
}

pub fn any(build: &Builder, mask: Value) -> Value {
    let bits = bits(build, mask);
    build.icmp(LLVMIntNE, bits, bits.ty().zero())
}

pub fn all(build: &Builder, mask: Value) -> Value {
    let bits = bits(build, mask);
    build.icmp(LLVMIntEQ, bits, bits.ty().ones())
}

impl Widener<'_> {
    pub(super) fn mask_type(&self) -> Type {
        Type::i1().vector(self.tile.lanes)
    }

    /// The lanes that lie inside the box. Tiles overhang it only in the direction of their lanes.
    pub(super) fn box_mask(&self) -> Mask {
        let (build, dim) = (&self.build, self.tile.dim);
        let extent = self.options.extents[dim];
        let inside = |part| {
            let (end, first) = match extent {
                _ if extent.is_multiple_of(self.tile.size(dim)) => return self.mask_type().ones(),
                Extent::Exactly(size) if size < self.tile.size(dim) => (Value::i32(size as i32), Value::i32(0)),
                Extent::Exactly(size) => (Value::i32(size as i32), primitive::item(self.module, build, dim)),
                _ => (primitive::extent(self.module, build, dim), primitive::item(self.module, build, dim)),
            };
            let offset = self.tile.offset(part, dim);
            let lanes: Vec<_> = (0..self.tile.lanes).map(|lane| Value::i32((offset + lane) as i32)).collect();
            build.icmp(LLVMIntSLT, Value::const_vector(&lanes), build.splat(build.sub(end, first), self.tile.lanes))
        };
        Mask { parts: (0..self.tile.parts()).map(inside).collect(), occupied: true }
    }

    /// The lanes that are on in `leader`, or in any part that shares its values of `sources`.
    pub(super) fn lanes_of(&self, mask: &Mask, sources: Sources, leader: usize) -> Value {
        let followers = (0..self.tile.parts()).filter(|&part| self.tile.leader(part, sources) == leader);
        followers.fold(mask.parts[leader], |lanes, part| or(&self.build, lanes, mask.parts[part]))
    }

    /// Whether any of [`Self::lanes_of`] is on.
    pub(super) fn any_of(&self, mask: &Mask, sources: Sources, leader: usize) -> Value {
        if mask.occupied && self.tile.copies(sources) == 1 {
            return Value::bool(true);
        }
        any(&self.build, self.lanes_of(mask, sources, leader))
    }
}
