//! Takes apart the vector of addresses of a gather or a scatter.

use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};

/// A scalar base, plus a narrow index that is extended and scaled, as one addressing mode has it.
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
