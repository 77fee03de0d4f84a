//! What became of each value, and its other forms, which are made where they are needed.

pub mod guess;
pub mod pack;

use rustc_hash::FxHashMap;
use weft_ir::edit;
use weft_llvm::names::*;
use weft_llvm::{Type, Value};

use super::code::Code;
use super::mask::Mask;
use super::{mask, operation};
use crate::analysis::operation::vector_operands;
use crate::analysis::shape::{Shape, Sources};
use crate::plan::Plan;
use crate::plan::strategy::Strategy;

/// How often the two sides of [`Values::either`] run.
const USUAL_TO_OTHER: [i32; 2] = [64, 1];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Form {
    Vector,
    Frozen,
    Extended { ty: Type, signed: bool },
    GuessedBase,
    GuessHolds,
}

/// The forms that were made in the current block, and so may be used again.
#[derive(Default)]
struct Cache {
    made: FxHashMap<(Form, Value, usize), Value>,
    order: Vec<(Form, Value, usize)>,
}

impl Cache {
    fn forget_after(&mut self, count: usize) {
        self.order.drain(count..).for_each(|key| _ = self.made.remove(&key));
    }
}

pub struct Values<'a> {
    pub code: &'a Code<'a>,
    pub plan: &'a Plan,
    /// The lanes that run the current block.
    pub mask: Mask,
    /// What each part holds of each value.
    defined: FxHashMap<Value, Vec<Value>>,
    cache: Cache,
}

impl<'a> Values<'a> {
    /// `params` pairs each of the scalar function's with the new one's.
    pub fn new(code: &'a Code, plan: &'a Plan, params: impl Iterator<Item = (Value, Value)>) -> Self {
        let defined = params.map(|(old, new)| (old, vec![new; plan.tile.parts()])).collect();
        Self { code, plan, mask: Mask::default(), defined, cache: Cache::default() }
    }

    pub fn shape(&self, value: Value) -> Shape {
        self.plan.facts.shapes.of(value)
    }

    /// Records `result` as what `inst` is in `leader`, and in the parts that follow it.
    pub fn define(&mut self, inst: Value, sources: Sources, leader: usize, result: Value) {
        let tile = self.plan.tile;
        let parts = self.defined.entry(inst).or_insert_with(|| vec![result; tile.parts()]);
        tile.followers(leader, sources).for_each(|part| parts[part] = result);
    }

    /// The lanes that are on in `leader`, or in any part that shares its values of `sources`.
    pub fn lanes_on(&self, sources: Sources, leader: usize) -> Value {
        self.mask.lanes_of(self.code, sources, leader)
    }

    /// Lane 0 of a value that has a stride.
    pub fn scalar(&self, value: Value, part: usize) -> Value {
        if value.is_instruction() || value.is_argument() { self.defined[&value][part] } else { value }
    }

    pub fn vector(&mut self, value: Value, part: usize) -> Value {
        if let Some(step) = self.shape(value).step() {
            self.cached(Form::Vector, value, part, |this, part| this.code.spread(this.scalar(value, part), step))
        } else if self.plan.strategies.of(value) == Strategy::OnDemand {
            self.cached(Form::Vector, value, part, |this, part| this.compute_vector(value, part))
        } else if let Some(pack) = self.plan.packs.of(value) {
            self.cached(Form::Vector, value, part, |this, part| {
                for (&member, vector) in pack.members.iter().zip(pack::unpack(this, pack, part)) {
                    this.cached(Form::Vector, member, part, |_, _| vector);
                }
                this.vector(value, part)
            })
        } else {
            self.defined[&value][part]
        }
    }

    /// Emits an operation that has a vector form.
    pub fn compute_vector(&mut self, inst: Value, part: usize) -> Value {
        let takes_scalar = |at| inst.is(LLVMGetElementPtr) || inst.is(LLVMSelect) && at == 0;
        let form = |at| match inst.operand(at) {
            operand if takes_scalar(at) && self.shape(operand).is_uniform() => self.scalar(operand, part),
            operand => self.vector(operand, part),
        };
        let operands: Vec<_> = (0..vector_operands(inst) as u32).map(form).collect();
        operation::on_vectors(self.code, inst, self.code.wide_type(inst.ty()), &operands)
    }

    /// A vector with no poison in the lanes that are off.
    pub fn frozen_vector(&mut self, value: Value, part: usize) -> Value {
        self.cached(Form::Frozen, value, part, |this, part| {
            let vector = this.vector(value, part);
            let all_on = this.mask.parts.iter().all(|&lanes| mask::is_full(lanes));
            if all_on { vector } else { this.code.build.freeze(vector) }
        })
    }

    /// Lane 0 of `value`, extended to `ty` as if none of its arithmetic wrapped.
    ///
    /// None does in the lanes that are on, so this is right for them even where lane 0 is off and has wrapped.
    pub fn extended(&mut self, value: Value, ty: Type, signed: bool, part: usize) -> Value {
        let build = &self.code.build;
        self.cached(Form::Extended { ty, signed }, value, part, |this, part| {
            let is_leaf = this.shape(value).is_uniform() || value.is(LLVMCall) || value.ty().bits() >= ty.bits();
            match value.opcode().filter(|_| !is_leaf) {
                None if signed => build.sext(this.scalar(value, part), ty),
                None => build.zext(this.scalar(value, part), ty),
                Some(LLVMTrunc) => this.extended(value.operand(0), ty, signed, part),
                Some(LLVMSExt | LLVMZExt) => this.extended(value.operand(0), ty, this.extends_signed(value), part),
                Some(opcode) => {
                    let [a, b] = [0, 1].map(|index| this.extended(value.operand(index), ty, signed, part));
                    build.binary(if opcode == LLVMOr { LLVMAdd } else { opcode }, a, b)
                }
            }
        })
    }

    /// Which way an extension with a stride may be moved to the leaves.
    pub fn extends_signed(&self, extension: Value) -> bool {
        extension.is(LLVMSExt) || !self.shape(extension.operand(0)).stride.is_some_and(|stride| stride.unsigned)
    }

    /// `make` is given the part that leads `part`.
    fn cached(&mut self, form: Form, value: Value, part: usize, make: impl FnOnce(&mut Self, usize) -> Value) -> Value {
        let key = (form, value, self.plan.tile.leader(part, self.shape(value).sources));
        if let Some(&made) = self.cache.made.get(&key) {
            return made;
        }
        let made = make(self, key.2);
        self.cache.made.insert(key, made);
        self.cache.order.push(key);
        made
    }

    /// Starts a block that the forms made so far may not dominate.
    pub fn enter_block(&mut self, mask: Mask) {
        self.cache.forget_after(0);
        self.mask = mask;
    }

    /// Runs `work` for a block that later code does not pass through, and so may use nothing of.
    pub fn in_side_block<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.cache.order.len();
        let result = work(self);
        self.cache.forget_after(count);
        result
    }

    /// Emits a branch on `condition`, which mostly holds, and merges the results of its sides.
    pub fn either(
        &mut self,
        condition: Value,
        usual: impl FnOnce(&mut Self) -> Vec<Value>,
        other: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        match condition.as_uint() {
            Some(0) => return other(self),
            Some(_) => return usual(self),
            None => {}
        }
        let build = &self.code.build;
        let [first, second, join] = [(); 3].map(|()| self.code.new_block());
        edit::weigh(build.cond_br(condition, first, second), USUAL_TO_OTHER);
        build.seek_end(first);
        let (a, from_a) = (self.in_side_block(usual), build.br(join).block());
        build.seek_end(second);
        let (b, from_b) = (self.in_side_block(other), build.br(join).block());
        build.seek_end(join);
        a.into_iter().zip(b).map(|(a, b)| build.phi(a.ty(), &[(a, from_a), (b, from_b)])).collect()
    }

    /// Emits `work` only if `condition` holds. Its result is of type `ty`.
    pub fn only_if(&mut self, condition: Value, ty: Type, work: impl FnOnce(&mut Self) -> Value) -> Value {
        let results = |result| if ty.is_void() { Vec::new() } else { vec![result] };
        let nothing = if ty.is_void() { condition } else { ty.poison() };
        self.either(condition, |this| results(work(this)), |_| results(nothing)).pop().unwrap_or(nothing)
    }
}
