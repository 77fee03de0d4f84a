//! Which lanes are on. Masks are never poison.

use weft_ir::Primitive;
use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};

use super::code::Code;
use crate::analysis::shape::Sources;
use crate::options::Extent;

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

impl Mask {
    pub fn full(code: &Code) -> Self {
        Self { parts: vec![code.mask_type().ones(); code.tile.parts()], occupied: true }
    }

    /// The lanes that lie inside the group range, whose `extent` along them tiles may overhang.
    pub fn inside(&Code { module, ref build, tile, .. }: &Code, extent: Extent) -> Self {
        let inside = |part| {
            let (end, first) = match extent {
                Extent::Exactly(size) if size < tile.size(tile.dim) => (Value::i32(size as i32), Value::i32(0)),
                Extent::Exactly(size) => (Value::i32(size as i32), Primitive::Item.call_for(module, build, tile.dim)),
                _ => (
                    Primitive::Extent.call_for(module, build, tile.dim),
                    Primitive::Item.call_for(module, build, tile.dim),
                ),
            };
            let offset = tile.offset(part, tile.dim);
            let lanes: Vec<_> = (0..tile.lanes).map(|lane| Value::i32((offset + lane) as i32)).collect();
            build.icmp(LLVMIntSLT, Value::const_vector(&lanes), build.splat(build.sub(end, first), tile.lanes))
        };
        Self { parts: (0..tile.parts()).map(inside).collect(), occupied: true }
    }

    /// The lanes that are on in `leader`, or in any part that shares its values of `sources`.
    pub fn lanes_of(&self, code: &Code, sources: Sources, leader: usize) -> Value {
        let followers = code.tile.followers(leader, sources);
        followers.fold(self.parts[leader], |lanes, part| or(&code.build, lanes, self.parts[part]))
    }

    /// Whether any of [`Self::lanes_of`] is on.
    pub fn any_of(&self, code: &Code, sources: Sources, leader: usize) -> Value {
        if self.occupied && code.tile.copies(sources) == 1 {
            return Value::bool(true);
        }
        any(&code.build, self.lanes_of(code, sources, leader))
    }
}
