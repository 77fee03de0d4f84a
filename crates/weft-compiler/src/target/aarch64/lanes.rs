//! Finds the scalars that a vector was made of.

use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};

/// What all lanes of `vector` hold, if they are plainly equal.
pub fn splat_of(vector: Value) -> Option<Value> {
    if !vector.ty().is_vector() {
        return None;
    }
    if vector.is_constant() {
        let first = vector.const_member(0)?;
        return (1..vector.ty().count() as u32).all(|lane| vector.const_member(lane) == Some(first)).then_some(first);
    }
    let spreads_first = vector.is(LLVMShuffleVector) && vector.shuffle_mask().iter().all(|&lane| lane == 0);
    let source = spreads_first.then(|| vector.operand(0))?;
    (source.is(LLVMInsertElement) && source.operand(2).is_zero()).then(|| source.operand(1))
}

/// A vector of addresses: a scalar base, plus a narrow index that is extended and scaled, as one addressing mode has it.
#[derive(Clone, Copy)]
pub struct Indexed {
    pub base: Value,
    pub index: Value,
    is_signed: bool,
    /// What the index counts.
    step: Type,
}

impl Indexed {
    pub fn of(build: &Builder, pointers: Value) -> Option<Self> {
        if !(pointers.is(LLVMGetElementPtr) && pointers.operand_count() == 2) {
            return None;
        }
        let (base, wide, step) = (pointers.operand(0), pointers.operand(1), pointers.gep_source());
        if !wide.ty().is_vector() {
            // An offset that all lanes share goes into the base.
            let inner = Self::of(build, base)?;
            return Some(Self { base: build.gep(step, inner.base, &[wide]), ..inner });
        }
        let index = if wide.is(LLVMSExt) || wide.is(LLVMZExt) { wide.operand(0) } else { wide };
        base.ty().is_ptr().then_some(Self { base, index, is_signed: !wide.is(LLVMZExt), step })
    }

    /// `index` is some of this one's, and `to` a type of as many integers.
    pub fn extend(&self, build: &Builder, index: Value, to: Type) -> Value {
        if self.is_signed { build.sext(index, to) } else { build.zext(index, to) }
    }

    /// The addresses for an index that has 64 bits.
    pub fn at(&self, build: &Builder, index: Value) -> Value {
        build.gep(self.step, self.base, &[index])
    }
}
