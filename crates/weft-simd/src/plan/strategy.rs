//! How each instruction runs for the lanes of a vector.

use rustc_hash::FxHashMap;
use weft_ir::{Primitive, effects};
use weft_llvm::names::*;
use weft_llvm::{Module, Value};

use super::access::Access;
use super::calls::{Callees, Signature, defined_callee};
use super::packs::Packs;
use crate::analysis::guess::Test;
use crate::analysis::primitive::{is_about_lanes, only_orders_lanes};
use crate::analysis::{Facts, operation};
use crate::options::{Effort, Options};
use crate::tile::Tile;

/// The most lanes for which an access is written out for each, beside the loop over those that are on.
const MAX_UNROLLED_LANES: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// A hint or a fence, which only the optimiser needed.
    Omitted,
    /// A phi, which the edges assign to.
    Phi,
    /// A terminator. [`super::control`] says whether it becomes masks.
    Branch,
    /// A member of the bundle with this number, which moves as its [`Access`] says.
    Access(usize),
    /// A member of a pack.
    Packed,
    /// The widener answers it.
    Primitive(Primitive),
    /// Once for all lanes, which are equal or evenly spaced.
    Scalar,
    /// One operation on vectors.
    Vector,
    /// The same, but only where a user needs the vector. Most users of addresses do without.
    OnDemand,
    /// A division of 64-bit integers, by a floating-point reciprocal.
    WideDivision,
    /// One atomic operation for all lanes.
    CombinedAtomic,
    /// A call of the vector version with this number.
    VectorCall(usize),
    /// One lane after another. If `unrolled`, a vector with all lanes on needs no loop for that.
    LaneByLane { unrolled: bool },
}

pub struct Strategies {
    instructions: FxHashMap<Value, Strategy>,
    /// For each bundle.
    pub accesses: Vec<Access>,
}

impl Strategies {
    /// `single` is a tile of one vector.
    pub fn new(facts: &Facts, packs: &Packs, single: &Tile, options: &Options) -> Self {
        let instructions = facts.cfg.blocks().flat_map(|(_, block)| block.instructions());
        let access = |bundle| Access::new(facts, packs, bundle, single, options.unit);
        Self {
            instructions: instructions.map(|inst| (inst, choose(facts, packs, inst, single, options))).collect(),
            accesses: facts.accesses.bundles.iter().map(access).collect(),
        }
    }

    /// Constants and arguments count as scalars.
    pub fn of(&self, value: Value) -> Strategy {
        self.instructions.get(&value).copied().unwrap_or(Strategy::Scalar)
    }

    /// Replaces the calls for one lane after another, where a vector version is better.
    pub(super) fn use_vector_versions(
        &mut self,
        module: &Module,
        facts: &Facts,
        lanes: u32,
        callees: &mut Callees,
        options: &Options,
    ) -> Result<(), String> {
        for call in facts.cfg.blocks().flat_map(|(_, block)| block.instructions()) {
            let (Strategy::LaneByLane { .. }, Some(callee)) = (self.of(call), defined_callee(call)) else { continue };
            // Old C lets a call disagree with the function's type.
            if call.called_type() != callee.value_type() {
                continue;
            }
            let steps = call.args().into_iter().map(|arg| facts.shapes.of(arg).step()).collect();
            if let Some(number) = callees.version(module, Signature { callee, lanes, steps }, options)? {
                self.instructions.insert(call, Strategy::VectorCall(number));
            }
        }
        Ok(())
    }

    /// Settles what depends on the vectors that lie side by side.
    pub(super) fn fit_to(&mut self, tile: &Tile) {
        self.accesses.iter_mut().for_each(|access| access.fit_to(tile));
    }
}

/// LLVM multiplies where the divisor is a constant.
fn is_wide_division(inst: Value) -> bool {
    effects::is_division(inst) && inst.ty().bits() == 64 && !inst.operand(1).is_constant()
}

fn reciprocal_pays(single: &Tile, Options { unit, costs, .. }: &Options) -> bool {
    let lanes_in_register = f64::from(single.lanes.min(unit.bits / 64));
    let one_by_one = lanes_in_register * (costs.operations.division + costs.vectors.lane_transfer);
    costs.vectors.wide_division * costs.vectors.operation < one_by_one
}

fn choose(facts: &Facts, packs: &Packs, inst: Value, single: &Tile, options: &Options) -> Strategy {
    let is_varying = facts.shapes.of(inst).is_varying();
    let is_guessed = facts.guesses.of(inst).is_some_and(|guess| guess.test != Test::Lanes);
    let is_address = inst.is(LLVMGetElementPtr) && inst.ty().is_ptr();
    if inst.is(LLVMPHI) {
        Strategy::Phi
    } else if inst.is_terminator() {
        Strategy::Branch
    } else if let Some(bundle) = facts.accesses.number_of(inst) {
        Strategy::Access(bundle)
    } else if packs.of(inst).is_some() {
        Strategy::Packed
    } else if effects::is_hint(inst) || Primitive::of(inst).is_some_and(only_orders_lanes) {
        Strategy::Omitted
    } else if is_guessed || is_address && is_varying {
        Strategy::OnDemand
    } else if let Some(primitive) = Primitive::of(inst).filter(|&primitive| is_about_lanes(primitive)) {
        Strategy::Primitive(primitive)
    } else if !is_varying {
        Strategy::Scalar
    } else if is_wide_division(inst) && reciprocal_pays(single, options) {
        Strategy::WideDivision
    } else if operation::has_vector_form(inst) {
        Strategy::Vector
    } else if operation::is_combinable_atomic(inst) && facts.shapes.of(inst.operand(0)).is_uniform() {
        Strategy::CombinedAtomic
    } else {
        let is_short = effects::pointer(inst).is_some() && single.lanes <= MAX_UNROLLED_LANES;
        Strategy::LaneByLane { unrolled: is_short && options.effort == Effort::Full }
    }
}
