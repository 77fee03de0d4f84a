//! The forms of a value, made where they are needed.

use rustc_hash::FxHashMap;
use weft_llvm::names::*;
use weft_llvm::{Type, Value};

use super::Widener;
use crate::analysis::guess::Test;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    Vector,
    Frozen,
    Extended(Type, bool),
    GuessedBase,
    GuessHolds,
}

/// The forms that were made in the current block, and so may be used again.
#[derive(Default)]
pub struct Cache {
    made: FxHashMap<(Form, Value, usize), Value>,
    order: Vec<(Form, Value, usize)>,
}

impl Cache {
    pub fn clear(&mut self) {
        self.forget_after(0);
    }

    fn forget_after(&mut self, count: usize) {
        self.order.drain(count..).for_each(|key| _ = self.made.remove(&key));
    }
}

impl Widener<'_> {
    /// Runs `work` for a block that later code does not pass through.
    pub(super) fn aside<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.cache.order.len();
        let result = work(self);
        self.cache.forget_after(count);
        result
    }

    /// `make` is given the part that leads `part`.
    pub(super) fn cached(
        &mut self,
        form: Form,
        value: Value,
        part: usize,
        make: impl FnOnce(&mut Self, usize) -> Value,
    ) -> Value {
        let key = (form, value, self.tile.leader(part, self.shape(value).sources));
        if let Some(&made) = self.cache.made.get(&key) {
            return made;
        }
        let made = make(self, key.2);
        self.cache.made.insert(key, made);
        self.cache.order.push(key);
        made
    }

    /// Whether the vector of `inst` is made only on demand, since most of its users do without.
    pub(super) fn is_lazy(&self, inst: Value) -> bool {
        self.facts.guesses.of(inst).is_some_and(|guess| guess.test != Test::Lanes)
            || inst.is(LLVMGetElementPtr) && inst.ty().is_ptr() && self.shape(inst).is_varying()
    }

    pub(super) fn wide_type(&self, ty: Type) -> Type {
        match ty.kind() {
            LLVMVectorTypeKind | LLVMArrayTypeKind => self.wide_type(ty.element()).array(ty.count()),
            LLVMStructTypeKind => {
                Type::structure(&ty.fields().into_iter().map(|ty| self.wide_type(ty)).collect::<Vec<_>>(), false)
            }
            _ => ty.vector(self.tile.lanes),
        }
    }

    /// Lane 0 of a value that has a stride.
    pub(super) fn scalar(&self, value: Value, part: usize) -> Value {
        if value.is_instruction() || value.is_argument() { self.values[&value][part] } else { value }
    }

    pub(super) fn vector(&mut self, value: Value, part: usize) -> Value {
        match self.shape(value).step() {
            Some(step) => {
                self.cached(Form::Vector, value, part, |this, part| this.spread(this.scalar(value, part), step))
            }
            None if self.is_lazy(value) => {
                self.cached(Form::Vector, value, part, |this, part| this.emit_vector(value, part))
            }
            None if let Some(pack) = self.packs.of(value) => self.cached(Form::Vector, value, part, |this, part| {
                let vectors = this.unpack(pack, part);
                for (&member, &vector) in pack.members.iter().zip(&vectors) {
                    this.cached(Form::Vector, member, part, |_, _| vector);
                }
                this.vector(value, part)
            }),
            None => self.values[&value][part],
        }
    }

    /// A vector with no poison in the lanes that are off.
    pub(super) fn frozen_vector(&mut self, value: Value, part: usize) -> Value {
        self.cached(Form::Frozen, value, part, |this, part| {
            let vector = this.vector(value, part);
            if this.mask.parts.iter().all(|&lanes| super::mask::is_full(lanes)) {
                vector
            } else {
                this.build.freeze(vector)
            }
        })
    }

    /// `step` times each lane's number.
    pub(super) fn steps(&self, ty: Type, step: i64) -> Value {
        Value::const_vector(
            &(0..i64::from(self.tile.lanes)).map(|lane| ty.const_int(lane.wrapping_mul(step))).collect::<Vec<_>>(),
        )
    }

    /// The lanes from `base` on.
    pub(super) fn spread(&self, base: Value, step: i64) -> Value {
        let (build, ty) = (&self.build, base.ty());
        if ty.bits() == 0 {
            build.aggregate(
                self.wide_type(ty),
                (0..ty.count() as u32).map(|index| self.spread(build.extract(base, index), 0)),
            )
        } else if step == 0 {
            build.splat(base, self.tile.lanes)
        } else if ty.is_ptr() {
            build.offset(base, self.steps(Type::i64(), step))
        } else {
            build.add(build.splat(base, self.tile.lanes), self.steps(ty, step))
        }
    }

    /// A value `distance` past `base`, which is an integer or a pointer.
    pub(super) fn advance(&self, base: Value, distance: Value) -> Value {
        if base.ty().is_ptr() {
            self.build.offset(base, distance)
        } else {
            self.build.add(base, self.build.sext(distance, base.ty()))
        }
    }

    pub(super) fn blend(&self, lanes: Value, new: Value, old: Value) -> Value {
        let (build, ty) = (&self.build, new.ty());
        if ty.is_vector() {
            return build.select(lanes, new, old);
        }
        build.aggregate(
            ty,
            (0..ty.count() as u32).map(|index| self.blend(lanes, build.extract(new, index), build.extract(old, index))),
        )
    }

    /// Lane 0 of `value`, extended to `ty` as if none of its arithmetic wrapped.
    ///
    /// None does in the lanes that are on, so this is right for them even where lane 0 is off and has wrapped.
    pub(super) fn extended(&mut self, value: Value, ty: Type, signed: bool, part: usize) -> Value {
        self.cached(Form::Extended(ty, signed), value, part, |this, part| {
            let is_leaf = this.shape(value).is_uniform() || value.is(LLVMCall) || value.ty().bits() >= ty.bits();
            match value.opcode().filter(|_| !is_leaf) {
                None if signed => this.build.sext(this.scalar(value, part), ty),
                None => this.build.zext(this.scalar(value, part), ty),
                Some(LLVMTrunc) => this.extended(value.operand(0), ty, signed, part),
                Some(LLVMSExt | LLVMZExt) => this.extended(value.operand(0), ty, this.extends_signed(value), part),
                Some(opcode) => {
                    let [a, b] = [0, 1].map(|index| this.extended(value.operand(index), ty, signed, part));
                    this.build.binary(if opcode == LLVMOr { LLVMAdd } else { opcode }, a, b)
                }
            }
        })
    }

    /// Which way an extension with a stride may be moved to the leaves.
    pub(super) fn extends_signed(&self, extension: Value) -> bool {
        extension.is(LLVMSExt) || !self.shape(extension.operand(0)).stride.is_some_and(|stride| stride.unsigned)
    }
}
