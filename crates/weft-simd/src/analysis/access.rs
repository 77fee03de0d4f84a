//! Where the lanes of each load and store lie, and which neighbours can move with it.
//!
//! The members of a vector or a struct, and the steps of an unrolled loop, are accesses at constant distances. Moving
//! them together and sorting them in registers costs far less than a gather for each.

use rustc_hash::FxHashMap;
use weft_ir::Primitive;
use weft_ir::cfg::Cfg;
use weft_ir::effects;
use weft_ir::effects::{accessed_type, address_space};
use weft_ir::primitive::Effects;
use weft_llvm::names::*;
use weft_llvm::{Block, Type, Value};

use super::guess::Guesses;
use super::shape::Shapes;

/// The most elements between two lanes for which all of them are moved.
const MAX_PITCH: i64 = 16;
/// The most bytes of one lane that are moved at once, where lanes lie far apart.
const MAX_RUN: u64 = 32;
/// Elements that a wide access skips cost as much as wanted ones.
const MAX_MOVED_PER_WANTED: i64 = 4;
/// These two keep the search short in a very long block.
const MAX_FAMILY: usize = 256;
const MAX_OPEN_FAMILIES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// All lanes use one address.
    Same,
    /// Lanes lie this many elements apart, downwards if negative, and one wide access covers them.
    Dense(i64),
    /// Each lane has a run of elements of its own.
    Runs,
    /// A gather or a scatter.
    Scattered,
}

/// Accesses of one kind and element size, in one block, that move together.
#[derive(Debug)]
pub struct Bundle {
    /// Each access, in program order, with its distance in elements from the lowest.
    pub members: Vec<(Value, u32)>,
    pub pattern: Pattern,
}

impl Bundle {
    pub fn first(&self) -> Value {
        self.members[0].0
    }

    /// Loads move up to the first member, and stores down to the last.
    pub fn anchor(&self) -> Value {
        if self.first().is(LLVMLoad) { self.first() } else { self.members[self.members.len() - 1].0 }
    }

    /// The anchor's address.
    pub fn pointer(&self) -> Value {
        effects::pointer(self.anchor()).expect("members are loads or stores")
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.members.iter().map(|member| member.0)
    }

    pub fn has_no_gap(&self) -> bool {
        self.members.len() as u32 == self.length()
    }

    /// The elements from the lowest to the highest.
    pub fn length(&self) -> u32 {
        self.members.iter().map(|member| member.1 + 1).max().unwrap_or(1)
    }
}

pub struct Accesses {
    pub bundles: Vec<Bundle>,
    index: FxHashMap<Value, usize>,
}

/// An address as a sum: `(value, extended with its sign, factor)` for each term, the pointer first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Terms(pub Vec<(Value, bool, i64)>);

/// Accesses that differ by constants, with those in bytes.
struct Family {
    members: Vec<(Value, i64)>,
    key: Key,
}

/// What the members of a family share.
#[derive(PartialEq, Eq)]
struct Key {
    terms: Terms,
    bits: u32,
    stores: bool,
}

/// Whether vectors of `ty` lie in memory as arrays do.
pub fn is_element(ty: Type) -> bool {
    matches!(ty.bits(), 8 | 16 | 32 | 64)
}

impl Accesses {
    pub fn new(cfg: &Cfg, shapes: &Shapes, guesses: &Guesses) -> Self {
        let mut bundles = Vec::new();
        for (_, block) in cfg.blocks() {
            families(block, shapes).iter().for_each(|family| family.split(shapes, guesses, &mut bundles));
        }
        let members = |(at, bundle): (usize, &Bundle)| {
            bundle.members.iter().map(move |member| (member.0, at)).collect::<Vec<_>>()
        };
        Self { index: bundles.iter().enumerate().flat_map(members).collect(), bundles }
    }

    pub fn of(&self, inst: Value) -> Option<&Bundle> {
        self.number_of(inst).map(|number| &self.bundles[number])
    }

    /// The place in `bundles` of the one that `inst` is a member of.
    pub fn number_of(&self, inst: Value) -> Option<usize> {
        self.index.get(&inst).copied()
    }
}

/// Sorts a block's plain accesses into families whose members can all move to one place.
fn families(block: Block, shapes: &Shapes) -> Vec<Family> {
    let (mut open, mut closed) = (Vec::<Family>::new(), Vec::new());
    let uses_memory = |&inst: &Value| {
        let only_stays = Primitive::of(inst).is_some_and(|primitive| primitive.effects() == Effects::Stays);
        effects::touches_memory(inst) && !effects::is_hint(inst) && !only_stays
    };
    for inst in block.instructions().into_iter().filter(uses_memory) {
        let plain = effects::is_plain_access(inst) && is_element(accessed_type(inst));
        let place = effects::pointer(inst).filter(|_| plain).map(|pointer| {
            let (terms, offset) = decompose(pointer, shapes);
            (Key { terms, bits: accessed_type(inst).bits(), stores: inst.is(LLVMStore) }, offset)
        });
        let is_own = |family: &Family| place.as_ref().is_some_and(|(key, _)| *key == family.key);
        closed.extend(open.extract_if(.., |family| !is_own(family) && conflict(family.members[0].0, inst, plain)));
        let Some((key, offset)) = place else { continue };
        match open.iter().position(|family| family.key == key) {
            Some(own) if open[own].admits(offset) => open[own].members.push((inst, offset)),
            own => {
                let oldest = (open.len() > MAX_OPEN_FAMILIES).then_some(0);
                closed.extend(own.or(oldest).map(|at| open.remove(at)));
                open.push(Family { members: vec![(inst, offset)], key });
            }
        }
    }
    closed.append(&mut open);
    closed
}

/// Whether `access` may not move across `other`.
pub fn conflict(access: Value, other: Value, other_is_plain: bool) -> bool {
    let space = |inst| effects::pointer(inst).and_then(address_space);
    let apart = other_is_plain && matches!((space(access), space(other)), (Some(a), Some(b)) if a != b);
    !apart && (access.is(LLVMStore) || effects::writes(other))
}

impl Family {
    fn element_bytes(&self) -> i64 {
        (self.key.bits / 8).into()
    }

    /// Whether an access at `offset` lies a whole number of elements from each member, and on none.
    fn admits(&self, offset: i64) -> bool {
        let is_apart = |&(_, own): &(Value, i64)| own != offset && offset.wrapping_sub(own) % self.element_bytes() == 0;
        self.members.len() < MAX_FAMILY && self.members.iter().all(is_apart)
    }

    /// Cuts the family into bundles, from its lowest member up.
    fn split(&self, shapes: &Shapes, guesses: &Guesses, bundles: &mut Vec<Bundle>) {
        let size = self.element_bytes();
        let step_of = |inst| effects::pointer(inst).and_then(|pointer| guesses.step(shapes, pointer));
        let mut rest: Vec<_> =
            self.members.iter().enumerate().map(|(order, &(inst, offset))| (offset, order, inst)).collect();
        rest.sort_unstable_by_key(|member| member.0);
        let mut rest = &rest[..];
        while let [(low, _, inst), ..] = *rest {
            let step = step_of(inst);
            let distance = |at: usize| rest[at].0.wrapping_sub(low) / size;
            let alike = rest.iter().take_while(|member| step_of(member.2) == step).count();
            let pitch = step
                .filter(|step| step % size == 0 && (step / size).unsigned_abs() <= MAX_PITCH as u64)
                .map(|step| step / size);
            let within = |pitch: i64| (0..alike).take_while(|&at| (0..pitch.abs()).contains(&distance(at))).count();
            let run =
                (0..alike).take_while(|&at| distance(at) == at as i64 && (at as u64) < MAX_RUN / size as u64).count();
            let (count, pattern) = match pitch {
                Some(0) => (1, Pattern::Same),
                Some(pitch) if pitch.abs() <= MAX_MOVED_PER_WANTED * within(pitch) as i64 => {
                    (within(pitch), Pattern::Dense(pitch))
                }
                _ if run >= 2 => (1 << run.ilog2(), Pattern::Runs),
                _ => (1, Pattern::Scattered),
            };
            let mut taken: Vec<_> = (0..count).map(|at| (rest[at].1, rest[at].2, distance(at) as u32)).collect();
            taken.sort_unstable_by_key(|member| member.0);
            bundles.push(Bundle { members: taken.into_iter().map(|(_, inst, at)| (inst, at)).collect(), pattern });
            rest = &rest[count..];
        }
    }
}

/// The bytes from one pointer to another, if they are constant.
pub fn distance(shapes: &Shapes, from: Value, to: Value) -> Option<i64> {
    let [(from_terms, from_offset), (to_terms, to_offset)] = [from, to].map(|pointer| decompose(pointer, shapes));
    (from_terms == to_terms).then(|| to_offset.wrapping_sub(from_offset))
}

/// Splits a constant number of bytes off `pointer`.
pub fn decompose(mut pointer: Value, shapes: &Shapes) -> (Terms, i64) {
    let (mut terms, mut offset) = (Terms::default(), 0i64);
    while pointer.is(LLVMGetElementPtr) || pointer.is(LLVMAddrSpaceCast) {
        if pointer.is(LLVMGetElementPtr) {
            let (constant, indices) = effects::gep_terms(pointer, shapes.layout);
            offset = offset.wrapping_add(constant);
            for (index, scale) in indices {
                offset = offset.wrapping_add(terms.add(index, true, scale, 6));
            }
        }
        pointer = pointer.operand(0);
    }
    // Only equality is asked of the terms, so any fixed order will do.
    terms.0.sort_unstable_by_key(|&(value, signed, factor)| (value.raw() as usize, signed, factor));
    terms.0.insert(0, (pointer, true, 1));
    (terms, offset)
}

impl Terms {
    /// Adds `factor` times `value`, extended to 64 bits, and returns the constant part of that.
    fn add(&mut self, value: Value, signed: bool, factor: i64, depth: u32) -> i64 {
        let wide = value.ty().bits() >= 64;
        let constant = |value: Value| if signed { value.as_int() } else { value.as_uint().map(|bits| bits as i64) };
        if let Some(constant) = constant(value) {
            return constant.wrapping_mul(factor);
        }
        if depth > 0 && value.is_instruction() {
            let exact = wide || if signed { value.is_nsw() } else { value.is_nuw() };
            let mut add = |index, signed, factor| self.add(value.operand(index), signed, factor, depth - 1);
            match value.opcode() {
                Some(LLVMSExt) if wide || signed => return add(0, true, factor),
                Some(LLVMZExt) => return add(0, value.is_non_negative(), factor),
                Some(LLVMTrunc) if exact && !wide => return add(0, signed, factor),
                Some(LLVMAdd) if exact => return add(0, signed, factor).wrapping_add(add(1, signed, factor)),
                Some(LLVMOr) if value.is_disjoint() => {
                    return add(0, signed, factor).wrapping_add(add(1, signed, factor));
                }
                Some(LLVMMul) if exact && let Some(by) = constant(value.operand(1)) => {
                    return add(0, signed, factor.wrapping_mul(by));
                }
                Some(LLVMShl) if exact && let Some(by @ 0..32) = value.operand(1).as_int() => {
                    return add(0, signed, factor << by);
                }
                _ => {}
            }
        }
        self.0.push((value, signed || wide, factor));
        0
    }
}
