//! What a tile costs.

use rustc_hash::FxHashSet;
use weft_llvm::Value;
use weft_llvm::names::*;

use super::caches;
use super::packs::Packs;
use super::price::{self, Latencies};
use crate::Unit;
use crate::analysis::access::{Bundle, Pattern};
use crate::analysis::shape::Sources;
use crate::analysis::{Facts, effects, slope};
use crate::primitive::Primitive;
use crate::tile::Tile;
use crate::widen::runs_lane_by_lane;

/// Fewer vector operations than scalar ones issue in a cycle.
const VECTOR_SLOT: f64 = 1.3;
/// For each lane of a gather.
const GATHER: f64 = 4.0;
/// For starting on another stretch of memory, which a loop's longer rows do less often.
const NEW_ROW: f64 = 40.0;
/// For sorting one vector out of runs.
const TRANSPOSE: f64 = 6.0;

/// A cost that is paid once for each different value of some sources.
struct Charge {
    node: usize,
    sources: Sources,
    slots: f64,
}

pub struct Model<'a> {
    facts: &'a Facts,
    packs: &'a Packs,
    single: Tile,
    unit: Unit,
    charges: Vec<Charge>,
    /// For each loop's header, the registers of the vectors that live through the loop.
    residents: Vec<Charge>,
    latencies: Latencies,
}

impl<'a> Model<'a> {
    /// `single` is a tile of one vector.
    pub fn new(facts: &'a Facts, packs: &'a Packs, single: Tile, unit: Unit) -> Self {
        let latencies = Latencies::new(&facts.cfg, |inst| facts.shapes.of(inst).is_varying());
        let mut model = Self { facts, packs, single, unit, charges: Vec::new(), residents: Vec::new(), latencies };
        for border in &packs.borders {
            let slots = border.shuffles * VECTOR_SLOT * model.registers(border.value);
            model.charges.push(Charge { node: border.node, sources: facts.shapes.of(border.value).sources, slots });
        }
        let mut resident = FxHashSet::default();
        for (node, block) in facts.cfg.blocks() {
            let header = facts.cfg.nodes[node].in_loop;
            for inst in block.instructions() {
                model.charge(node, inst);
                let Some(header) = header else { continue };
                let outside = |value: &Value| value.is_instruction() && facts.cfg.node_of(value.block()) < Some(header);
                let kept = if inst.is(LLVMPHI) {
                    Vec::from_iter((node == header).then_some(inst))
                } else if inst.is(LLVMLoad) && packs.of(inst).is_some() {
                    // All its chunks stay until the last user has run.
                    Vec::from_iter((inst.users().len() > 1).then_some(inst))
                } else {
                    inst.operands().into_iter().filter(outside).collect()
                };
                for value in kept
                    .into_iter()
                    .filter(|&value| facts.shapes.of(value).is_varying() && resident.insert((header, value)))
                {
                    let sources = facts.shapes.of(value).sources;
                    model.residents.push(Charge { node: header, sources, slots: model.registers(value) });
                }
            }
        }
        model
    }

    fn registers(&self, value: Value) -> f64 {
        let ty = if value.is(LLVMStore) || value.is(LLVMICmp) || value.is(LLVMFCmp) {
            value.operand(0).ty()
        } else {
            value.ty()
        };
        // The members of a pack may share a register.
        let (lanes, width) = (self.single.lanes, self.packs.of(value).map_or(self.single.lanes, |pack| pack.width));
        f64::from((ty.bits() * width).div_ceil(self.unit.bits).max(1) * lanes) / f64::from(width)
    }

    fn charge(&mut self, node: usize, inst: Value) {
        let (shape, lanes) = (self.facts.shapes.of(inst), f64::from(self.single.lanes));
        let mut sources = shape.sources;
        let slots = if let Some(bundle) = self.facts.accesses.of(inst) {
            let whole = self.access(bundle, inst) / bundle.members.len() as f64;
            let mut per_row =
                |dim, slots| self.charges.push(Charge { node, sources: sources.without(Sources::dim(dim)), slots });
            match bundle.pattern {
                Pattern::Dense(_)
                    if inst == bundle.anchor()
                        && let Some(step) = caches::jumps(self.facts, inst) =>
                {
                    // A pack's rows are long already.
                    let is_short = step.is_some() && self.packs.of(inst).is_none();
                    per_row(self.single.dim, if is_short { NEW_ROW } else { NEW_ROW / 4.0 });
                    whole
                }
                // Parts side by side share the cost of reaching each lane's address.
                Pattern::Scattered if let Some(dim) = slope::transposed(self.facts, inst, self.single.dim) => {
                    per_row(dim, whole - TRANSPOSE);
                    TRANSPOSE
                }
                _ => whole,
            }
        } else if runs_lane_by_lane(self.facts, inst) {
            lanes * (f64::from(inst.operand_count()) + price::operation(inst))
        } else if Primitive::of(inst).is_some_and(Primitive::suspends) {
            price::operation(inst)
        } else if inst.is_terminator() && !shape.is_uniform() {
            sources = Sources::ITEM;
            3.0
        } else if !shape.is_varying() || self.facts.guesses.of(inst).is_some() {
            price::operation(inst)
        } else if effects::is_division(inst) && inst.ty().bits() > 32 {
            lanes * (3.0 + price::operation(inst))
        } else {
            let blend = inst.is(LLVMPHI) && self.facts.cfg.nodes[node].repeat.is_none();
            (price::operation(inst) + f64::from(blend)) * VECTOR_SLOT * self.registers(inst)
        };
        self.charges.push(Charge { node, sources, slots });
    }

    fn access(&self, bundle: &Bundle, inst: Value) -> f64 {
        let (lanes, registers) = (f64::from(self.single.lanes), self.registers(inst));
        let word = f64::from(32 / effects::accessed_type(inst).bits().min(32));
        let shuffled = f64::from(self.packs.of(inst).is_none());
        let sort = |count: f64| shuffled * count * (count / word).max(count.min(2.0)).log2() * registers * VECTOR_SLOT;
        let tested = effects::pointer(inst).is_some_and(|pointer| self.facts.guesses.of(pointer).is_some());
        2.0 * f64::from(tested)
            + match bundle.pattern {
                Pattern::Same => 1.0,
                Pattern::Dense(pitch) => pitch.abs() as f64 * registers * 1.5 + sort(pitch.abs() as f64),
                Pattern::Runs => lanes * 2.5 + sort(bundle.length().into()),
                Pattern::Scattered => lanes * GATHER * if inst.is(LLVMStore) { 1.4 } else { 1.0 },
            }
    }

    /// The size of the widened function.
    pub fn instructions(&self, tile: &Tile) -> usize {
        self.charges
            .iter()
            .map(|charge| tile.copies(charge.sources) as usize * if charge.slots > 20.0 { 8 } else { 1 })
            .sum()
    }

    /// The cost of one pass through the widened function.
    pub fn cost(&self, tile: &Tile) -> f64 {
        let Facts { cfg, shapes, .. } = self.facts;
        let parted = |node| cfg.condition(node).map(|test| shapes.of(test)).filter(|&shape| !tile.agrees_on(shape));
        let mut weights = super::weights(cfg, |scope| if parted(scope).is_some() { 0.8 } else { 0.5 });
        for (header, repeat) in cfg.loops() {
            // Such a loop runs for as long as its slowest lane.
            let waste = |test: Value| match shapes.of(test) {
                shape if tile.agrees_on(shape) => 1.0,
                shape if shape.sources.meets(Sources::MEMORY) => 1.7 + 0.1 * (tile.parts() as f64).log2(),
                _ => 1.0 + 0.05 * (tile.parts() as f64).log2(),
            };
            let factor =
                cfg.loop_controls(header).filter_map(|node| cfg.condition(node)).map(waste).fold(1.0, f64::max);
            weights[header..repeat].iter_mut().for_each(|weight| *weight *= factor);
        }
        let sum = |charges: &[Charge]| {
            let mut sums = vec![0.0; cfg.nodes.len()];
            charges
                .iter()
                .for_each(|charge| sums[charge.node] += charge.slots * f64::from(tile.copies(charge.sources)));
            sums
        };
        let mut issue = sum(&self.charges);
        // Each part needs a few more registers for what it is working on.
        let spare = f64::from(self.unit.registers) - 4.0 - (tile.parts() as f64).min(6.0);
        for (slots, resident) in issue.iter_mut().zip(sum(&self.residents)) {
            *slots += 3.0 * (resident - spare).max(0.0);
        }
        super::TILE_OVERHEAD + super::total(cfg, &weights, &issue, &self.latencies)
    }
}
