//! Separates what a loop passes from one iteration to the next from the rest of its work.
//!
//! A *generator*, such as the state of a random sequence, needs nothing from the rest, so it can run ahead of it. An
//! *accumulator*, such as a sum, gives nothing to the rest, so it can follow it. Both keep their order, and their bits.

use rustc_hash::FxHashSet;
use weft_ir::cfg::Cfg;
use weft_ir::effects;
use weft_llvm::Value;
use weft_llvm::names::*;

use super::counted::{Carried, Counted};
use super::scratch;
use crate::analysis::intrinsic::is_back_end_elementwise;

/// The loop must have this many instructions for each that stays scalar, or that passes a value to those.
const WORK_PER_SCALAR_STEP: usize = 3;

/// Some of the carried values, and the instructions that compute their next ones, in the loop's order.
#[derive(Default)]
pub struct Chain {
    pub carried: Vec<Carried>,
    pub steps: Vec<Value>,
}

impl Chain {
    fn new(counted: &Counted, carried: Vec<Carried>, members: &FxHashSet<Value>) -> Self {
        let is_step = |inst: &Value| members.contains(inst) && !is_header_phi(counted, *inst);
        Self { carried, steps: counted.instructions().filter(is_step).collect() }
    }

    pub fn contains(&self, value: Value) -> bool {
        self.steps.contains(&value) || self.carried.iter().any(|carried| carried.phi == value)
    }
}

pub struct Recurrences {
    pub generators: Chain,
    pub accumulators: Chain,
    /// The values of the rest that the accumulators take.
    pub terms: Vec<Value>,
}

impl Recurrences {
    /// `None` if a carried value is neither a generator nor an accumulator.
    pub fn split(cfg: &Cfg, counted: &Counted) -> Option<Self> {
        let mut ahead: Vec<_> =
            counted.carried.iter().copied().filter(|found| scratch::holds(found.phi.ty())).collect();
        // One that depends on a value that is no generator is none either.
        while let Some(at) = ahead.iter().position(|found| sources(counted, &ahead, [found.next]).is_none()) {
            ahead.remove(at);
        }
        let members = sources(counted, &ahead, ahead.iter().map(|found| found.next))?;
        let generators = Chain::new(counted, ahead, &members);

        let behind: Vec<_> = counted.carried.iter().copied().filter(|found| !generators.contains(found.phi)).collect();
        let members = dependents(cfg, counted, &behind)?;
        let accumulators = Chain::new(counted, behind, &members);

        let nexts = accumulators.carried.iter().map(|found| found.next);
        let taken = accumulators.steps.iter().flat_map(|step| step.operands()).chain(nexts);
        let mut seen = members;
        let terms: Vec<_> = taken.filter(|&value| counted.contains(value) && seen.insert(value)).collect();
        terms.iter().all(|term| scratch::holds(term.ty())).then_some(Self { generators, accumulators, terms })
    }

    /// Whether enough of the loop is left for vectors to pay.
    pub fn are_minor(&self, counted: &Counted) -> bool {
        let chains = [&self.generators, &self.accumulators];
        let scalar =
            self.terms.len() + chains.iter().map(|chain| chain.carried.len() + chain.steps.len()).sum::<usize>();
        WORK_PER_SCALAR_STEP * scalar <= counted.instructions().count()
    }
}

fn is_header_phi(counted: &Counted, inst: Value) -> bool {
    inst.is(LLVMPHI) && inst.block() == counted.blocks[0]
}

/// Whether `inst` may run anywhere, on any operands.
fn is_speculable(inst: Value) -> bool {
    let is_arithmetic = |callee: Value| callee.is_intrinsic() || is_back_end_elementwise(inst);
    !(inst.is_terminator() || inst.is(LLVMPHI) || effects::touches_memory(inst) || effects::is_division(inst))
        && (!inst.is(LLVMCall) || inst.callee().is_some_and(is_arithmetic))
}

/// The instructions that `values` are computed from, if that is by arithmetic on `generators` and counters alone.
fn sources(
    counted: &Counted,
    generators: &[Carried],
    values: impl IntoIterator<Item = Value>,
) -> Option<FxHashSet<Value>> {
    let (mut pending, mut found) = (Vec::from_iter(values), FxHashSet::default());
    while let Some(value) = pending.pop() {
        let is_known = generators.iter().any(|generator| generator.phi == value)
            || counted.variables.iter().any(|variable| variable.phi == value);
        if !is_known && counted.contains(value) && found.insert(value) {
            pending.extend(is_speculable(value).then(|| value.operands())?);
        }
    }
    Some(found)
}

/// All that is computed from `accumulators`, if that is only arithmetic and choices, outside any inner loop.
fn dependents(cfg: &Cfg, counted: &Counted, accumulators: &[Carried]) -> Option<FxHashSet<Value>> {
    let header = cfg.node_of(counted.blocks[0]);
    let mut pending: Vec<_> = accumulators.iter().map(|found| found.phi).collect();
    let mut found: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(value) = pending.pop() {
        for user in value.users().into_iter().filter(|&user| counted.contains(user) && found.insert(user)) {
            let is_choice = user.is(LLVMPHI) && !is_header_phi(counted, user);
            if cfg.nodes[cfg.node_of(user.block())?].in_loop != header || !(is_choice || is_speculable(user)) {
                return None;
            }
            pending.push(user);
        }
    }
    Some(found)
}
