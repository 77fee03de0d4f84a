//! The function that is being written, and the small pieces of vector code that all strategies use.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use weft_ir::edit;
use weft_llvm::names::*;
use weft_llvm::{Block, Builder, Module, Type, Value};

use super::mask;
use crate::plan::access::SINK_BYTES;
use crate::tile::Tile;

/// That of the widest register.
pub const TEMPORARY_ALIGN: u32 = 64;

pub struct Code<'a> {
    pub module: &'a Module,
    pub function: Value,
    pub build: Builder,
    pub tile: Tile,
    /// Stack variables for single operations, by type and number.
    temporaries: RefCell<FxHashMap<(Type, usize), Value>>,
}

impl<'a> Code<'a> {
    /// `function` has no body yet.
    pub fn new(module: &'a Module, function: Value, tile: Tile) -> Self {
        Self { module, function, build: Builder::at_end(function.append_block("")), tile, temporaries: <_>::default() }
    }

    pub fn new_block(&self) -> Block {
        self.function.append_block("")
    }

    /// A new block that is laid out after the current one.
    pub fn next_block(&self) -> Block {
        let block = self.new_block();
        block.move_after(self.build.block());
        block
    }

    pub fn mask_type(&self) -> Type {
        Type::i1().vector(self.tile.lanes)
    }

    pub fn wide_type(&self, ty: Type) -> Type {
        wide_type(ty, self.tile.lanes)
    }

    pub fn copy_with(&self, inst: Value, operands: &[Value]) -> Value {
        let copy = self.build.copy(inst);
        operands.iter().zip(0..).for_each(|(&operand, index)| copy.set_operand(index, operand));
        copy
    }

    /// `step` times each lane's number.
    pub fn steps(&self, ty: Type, step: i64) -> Value {
        let each = (0..i64::from(self.tile.lanes)).map(|lane| ty.const_int(lane.wrapping_mul(step)));
        Value::const_vector(&each.collect::<Vec<_>>())
    }

    /// The lanes from `base` on.
    pub fn spread(&self, base: Value, step: i64) -> Value {
        let (build, ty) = (&self.build, base.ty());
        if ty.bits() == 0 {
            let members = (0..ty.count() as u32).map(|index| self.spread(build.extract(base, index), 0));
            build.aggregate(self.wide_type(ty), members)
        } else if step == 0 {
            build.splat(base, self.tile.lanes)
        } else if ty.is_ptr() {
            build.offset(base, self.steps(Type::i64(), step))
        } else {
            build.add(build.splat(base, self.tile.lanes), self.steps(ty, step))
        }
    }

    /// `new` in `lanes`, and `old` in the others.
    pub fn blend(&self, lanes: Value, new: Value, old: Value) -> Value {
        let (build, ty) = (&self.build, new.ty());
        if ty.is_vector() {
            return build.select(lanes, new, old);
        }
        let member = |index| self.blend(lanes, build.extract(new, index), build.extract(old, index));
        build.aggregate(ty, (0..ty.count() as u32).map(member))
    }

    /// A stack variable, which the next operation may use again.
    pub fn temporary(&self, ty: Type, number: usize) -> Value {
        let new = || edit::variable(self.function, ty).set_alignment(TEMPORARY_ALIGN);
        *self.temporaries.borrow_mut().entry((ty, number)).or_insert_with(new)
    }

    /// `pointers`, a scalar or a vector, where `on` holds. Elsewhere the address of memory that nothing depends on.
    pub fn or_sink(&self, on: Value, pointers: Value) -> Value {
        if mask::is_full(on) {
            return pointers;
        }
        let sink = self.temporary(Type::i8().array(SINK_BYTES), usize::MAX);
        let sink = self.build.pointer_cast(sink, pointers.ty().scalar());
        let sink = if pointers.ty().is_vector() { self.build.splat(sink, self.tile.lanes) } else { sink };
        self.build.select(on, pointers, sink)
    }
}

/// What holds a varying value of type `ty`.
pub fn wide_type(ty: Type, lanes: u32) -> Type {
    match ty.kind() {
        LLVMVectorTypeKind | LLVMArrayTypeKind => wide_type(ty.element(), lanes).array(ty.count()),
        LLVMStructTypeKind => {
            Type::structure(&ty.fields().into_iter().map(|field| wide_type(field, lanes)).collect::<Vec<_>>(), false)
        }
        _ => ty.vector(lanes),
    }
}
