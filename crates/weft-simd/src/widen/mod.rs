//! Emits the function that runs one tile.
//!
//! A value with a stride is kept as the scalar of its lane 0, which may be off; a varying one as a vector, or for an
//! aggregate as an aggregate of vectors. Each part of the tile has its own, unless the value does not depend on where
//! the parts differ. A lane that is off never loads, stores or traps, and what it holds may be poison.

mod address;
mod atomic;
mod bundle;
mod control;
mod guess;
mod mask;
mod memory;
mod operation;
mod pack;
mod primitive;
mod schedule;
mod serial;
mod shuffle;
mod value;

use rustc_hash::FxHashMap;
use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Type, Value};

pub use self::atomic::atomic_result;
use self::mask::Mask;
pub use self::operation::{has_vector_form, vector_operands};
pub use self::shuffle::rechunk;
use self::value::Cache;
use crate::analysis::shape::{Shape, Sources};
use crate::analysis::{Facts, effects};
use crate::plan::Choice;
use crate::plan::caches::Caches;
use crate::plan::packs::Packs;
use crate::primitive::Primitive;
use crate::tile::Tile;
use crate::{Options, edit};

struct Widener<'a> {
    module: &'a Module,
    facts: &'a Facts,
    packs: &'a Packs,
    options: &'a Options<'a>,
    tile: Tile,
    caches: Caches,
    /// The private memory of one part.
    part_bytes: u64,
    function: Value,
    build: Builder,
    /// What each part holds of each value.
    values: FxHashMap<Value, Vec<Value>>,
    cache: Cache,
    /// The lanes that run the current block.
    mask: Mask,
    /// Stack variables for single operations, by type and number.
    temporaries: FxHashMap<(Type, usize), Value>,
}

pub fn widen(module: &Module, scalar: Value, choice: &Choice, part_bytes: u64, options: &Options) -> Value {
    let &Choice { tile, ref facts, ref packs, .. } = choice;
    let function = edit::declare_like(module, scalar, &[]);
    let params = scalar.params().into_iter().zip(function.params());
    let mut widener = Widener {
        module,
        facts,
        packs,
        options,
        tile,
        caches: Caches::new(facts, &tile, options),
        part_bytes,
        function,
        build: Builder::at_end(function.append_block("")),
        values: params.map(|(old, new)| (old, vec![new; tile.parts()])).collect(),
        cache: Cache::default(),
        mask: Mask::default(),
        temporaries: FxHashMap::default(),
    };
    widener.emit_function();
    function
}

/// Whether `inst` has no vector form, so that one lane after another runs it.
pub fn runs_lane_by_lane(facts: &Facts, inst: Value) -> bool {
    facts.shapes.of(inst).is_varying()
        && !(inst.is(LLVMPHI) || inst.is_terminator() || effects::is_hint(inst))
        && facts.accesses.of(inst).is_none()
        && Primitive::of(inst).is_none_or(|primitive| primitive == Primitive::Fixed)
        && !operation::has_vector_form(inst)
        && !atomic::combines(facts, inst)
}

impl Widener<'_> {
    fn shape(&self, value: Value) -> Shape {
        self.facts.shapes.of(value)
    }

    /// The parts that compute what depends on `sources`.
    fn leaders(&self, sources: Sources) -> impl Iterator<Item = usize> + use<> {
        let tile = self.tile;
        (0..tile.parts()).filter(move |&part| tile.leader(part, sources) == part)
    }

    /// Records `result` as what `inst` is in `leader`, and in the parts that follow it.
    fn define(&mut self, inst: Value, sources: Sources, leader: usize, result: Value) {
        let tile = self.tile;
        let parts = self.values.entry(inst).or_insert_with(|| vec![result; tile.parts()]);
        (0..tile.parts()).filter(|&part| tile.leader(part, sources) == leader).for_each(|part| parts[part] = result);
    }

    fn emit_instruction(&mut self, inst: Value) {
        self.build.locate(Some(inst));
        let (shape, primitive) = (self.shape(inst), Primitive::of(inst).filter(|&found| found != Primitive::Fixed));
        if let Some(bundle) = self.facts.accesses.of(inst) {
            if bundle.anchor() == inst {
                self.emit_bundle(bundle);
            }
            return;
        }
        if let Some(pack) = self.packs.of(inst) {
            if pack.anchor == inst {
                self.emit_pack(pack);
            }
            return;
        }
        if effects::is_hint(inst) || self.is_lazy(inst) {
            return;
        }
        for part in self.leaders(shape.sources) {
            let result = match primitive {
                Some(primitive) => self.emit_primitive(inst, primitive, part),
                None if !shape.is_varying() => self.emit_scalar(inst, part),
                None if operation::has_vector_form(inst) => self.emit_vector(inst, part),
                None if atomic::combines(self.facts, inst) => self.emit_combined_atomic(inst, part),
                None => self.emit_lane_by_lane(inst, part),
            };
            self.define(inst, shape.sources, part, result);
        }
    }

    fn temporary(&mut self, ty: Type, number: usize) -> Value {
        *self.temporaries.entry((ty, number)).or_insert_with(|| edit::variable(self.function, ty).set_alignment(64))
    }

    /// Memory for lanes that are off to use, with the type of `pointer`.
    fn sink(&mut self, pointer: Type) -> Value {
        let sink = self.temporary(Type::i8().array(128), usize::MAX);
        self.build.pointer_cast(sink, pointer)
    }

    /// Emits a branch on `condition`, which mostly holds, and merges the results of its sides.
    fn either(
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
        let [first, second, join] = [(); 3].map(|()| self.function.append_block(""));
        edit::weigh(self.build.cond_br(condition, first, second), [64, 1]);
        self.build.seek_end(first);
        let (a, from_a) = (self.aside(usual), self.build.br(join).block());
        self.build.seek_end(second);
        let (b, from_b) = (self.aside(other), self.build.br(join).block());
        self.build.seek_end(join);
        a.into_iter().zip(b).map(|(a, b)| self.build.phi(a.ty(), &[(a, from_a), (b, from_b)])).collect()
    }

    /// Emits `work` only if `condition` holds. Its result is of type `ty`.
    fn only_if(&mut self, condition: Value, ty: Type, work: impl FnOnce(&mut Self) -> Value) -> Value {
        let results = |result| if ty.is_void() { Vec::new() } else { vec![result] };
        let nothing = if ty.is_void() { condition } else { ty.poison() };
        self.either(condition, |this| results(work(this)), |_| results(nothing)).pop().unwrap_or(nothing)
    }
}
