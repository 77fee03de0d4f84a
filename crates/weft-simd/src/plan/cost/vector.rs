//! What a tile costs, given the strategies that the plan has chosen.

use rustc_hash::FxHashSet;
use weft_ir::effects;
use weft_llvm::Value;
use weft_llvm::names::*;

use super::{Latencies, frequency, price};
use crate::analysis::access::Bundle;
use crate::analysis::shape::Sources;
use crate::costs::{Costs, Factor, Slots};
use crate::options::{Options, Unit};
use crate::plan::access::{Access, Method, Partial, WORD_BITS};
use crate::plan::caches::Jump;
use crate::plan::calls::Callees;
use crate::plan::control::{Control, Loop, LoopStrategy};
use crate::plan::strategy::{Strategies, Strategy};
use crate::plan::{Direction, caches};
use crate::tile::Tile;

/// What costs more than this is no single instruction, but about [`LONG_INSTRUCTIONS`].
const LONG: Slots = 20.0;
const LONG_INSTRUCTIONS: usize = 8;

/// An amount that a node needs once for each different value of some sources.
#[derive(Clone, Copy)]
struct Charge {
    node: usize,
    sources: Sources,
    amount: f64,
}

pub struct VectorModel<'a> {
    direction: &'a Direction,
    callees: &'a Callees,
    unit: Unit,
    costs: &'a Costs,
    slots: Vec<Charge>,
    /// For each loop's header, the registers of the vectors that live through the loop.
    residents: Vec<Charge>,
    /// Those of them that change in the loop.
    variables: Vec<Charge>,
    latencies: Latencies,
}

/// Whether `inst` loads from an address of each lane's own.
fn gathers(strategies: &Strategies, inst: Value) -> bool {
    let Strategy::Access(number) = strategies.of(inst) else { return false };
    inst.is(LLVMLoad) && matches!(strategies.accesses[number].method, Method::Gather | Method::Runs { .. })
}

fn latencies(Direction { facts, strategies, single, .. }: &Direction, costs: &Costs) -> Latencies {
    let (cfg, cycles) = (&facts.cfg, &costs.latencies);
    let mut latencies = Latencies::new(cfg, costs, |inst| match strategies.of(inst) {
        Strategy::WideDivision => cycles.wide_vector_division,
        _ if gathers(strategies, inst) => cycles.gather + cycles.gather_per_lane * f64::from(single.lanes),
        _ => price::latency(inst, facts.shapes.of(inst).is_varying(), costs),
    });
    // A core predicts its way past a scalar loop's exit, but a gather waits for the mask that the exit test gives.
    for Loop { header, repeat, strategy } in Control::new(facts, single).loops {
        let mut body = (header..repeat).filter_map(|node| cfg.block(node)).flat_map(|block| block.instructions());
        if strategy != LoopStrategy::Uniform && body.any(|inst| gathers(strategies, inst)) {
            let tests = cfg.loop_controls(header).filter_map(|node| cfg.condition(node));
            tests.for_each(|test| latencies.wait_for(header, test));
        }
    }
    latencies
}

impl<'a> VectorModel<'a> {
    pub fn new(direction: &'a Direction, callees: &'a Callees, options: &'a Options) -> Self {
        let (facts, costs) = (&direction.facts, &options.costs);
        let latencies = latencies(direction, costs);
        let mut model = Self {
            direction,
            callees,
            unit: options.unit,
            costs,
            slots: Vec::new(),
            residents: Vec::new(),
            variables: Vec::new(),
            latencies,
        };
        for border in &direction.packs.borders {
            let amount = border.shuffles * costs.vectors.operation * model.registers(border.value);
            model.slots.push(Charge { node: border.node, sources: facts.shapes.of(border.value).sources, amount });
        }
        for (node, block) in facts.cfg.blocks() {
            block.instructions().into_iter().for_each(|inst| model.charge(node, inst));
        }
        model.find_residents();
        model
    }

    fn lanes(&self) -> f64 {
        self.direction.single.lanes.into()
    }

    /// The registers that one vector of `value` fills.
    fn registers(&self, value: Value) -> f64 {
        let by_operand = value.is(LLVMStore) || value.is(LLVMICmp) || value.is(LLVMFCmp);
        let ty = if by_operand { value.operand(0).ty() } else { value.ty() };
        // The members of a pack may share a register.
        let lanes = self.direction.single.lanes;
        let width = self.direction.packs.of(value).map_or(lanes, |pack| pack.width);
        f64::from((ty.bits() * width).div_ceil(self.unit.bits).max(1) * lanes) / f64::from(width)
    }

    fn find_residents(&mut self) {
        let (facts, mut seen) = (&self.direction.facts, FxHashSet::default());
        for (node, block) in facts.cfg.blocks() {
            let Some(header) = facts.cfg.nodes[node].in_loop else { continue };
            for inst in block.instructions() {
                for value in self.kept_alive_by(inst, node, header) {
                    let shape = facts.shapes.of(value);
                    if shape.is_varying() && seen.insert((header, value)) {
                        let charge = Charge { node: header, sources: shape.sources, amount: self.registers(value) };
                        self.residents.push(charge);
                        self.variables.extend((value == inst && inst.is(LLVMPHI)).then_some(charge));
                    }
                }
            }
        }
    }

    /// The values that must stay in registers throughout the loop for the sake of `inst`.
    fn kept_alive_by(&self, inst: Value, node: usize, header: usize) -> Vec<Value> {
        let Direction { facts, packs, .. } = self.direction;
        if inst.is(LLVMPHI) {
            Vec::from_iter((node == header).then_some(inst))
        } else if inst.is(LLVMLoad) && packs.of(inst).is_some() {
            // All its chunks stay until the last user has run.
            Vec::from_iter((inst.users().len() > 1).then_some(inst))
        } else {
            let is_outside = |value: &Value| value.is_instruction() && facts.cfg.node_of(value.block()) < Some(header);
            inst.operands().into_iter().filter(is_outside).collect()
        }
    }

    fn charge(&mut self, node: usize, inst: Value) {
        let Direction { facts, strategies, .. } = self.direction;
        let (shape, vectors) = (facts.shapes.of(inst), &self.costs.vectors);
        let (mut sources, once) = (shape.sources, price::slots(inst, self.costs) + self.callees.scalar_cost(inst));
        let amount = match strategies.of(inst) {
            Strategy::Access(number) => {
                self.charge_access(node, inst, &facts.accesses.bundles[number], &strategies.accesses[number])
            }
            Strategy::VectorCall(number) => vectors.call + self.callees.versions[number].cost,
            Strategy::WideDivision => vectors.wide_division * vectors.operation * self.registers(inst),
            Strategy::LaneByLane { .. } => self.lanes() * (f64::from(inst.operand_count()) + once),
            Strategy::Branch if !shape.is_uniform() => {
                sources = Sources::ITEM;
                vectors.divergent_branch
            }
            _ if !shape.is_varying() || facts.guesses.of(inst).is_some() => once,
            _ if effects::is_division(inst) && inst.ty().bits() > 32 => self.lanes() * (vectors.lane_transfer + once),
            strategy => {
                let blends = strategy == Strategy::Phi && facts.cfg.nodes[node].repeat.is_none();
                (once + f64::from(blends)) * vectors.operation * self.registers(inst)
            }
        };
        self.slots.push(Charge { node, sources, amount });
    }

    /// Charges what parts side by side share, and returns the member's share of the rest.
    fn charge_access(&mut self, node: usize, inst: Value, bundle: &Bundle, access: &Access) -> Slots {
        let (Direction { facts, packs, single, .. }, memory) = (self.direction, &self.costs.memory);
        let share = self.access(inst, bundle, access) / bundle.members.len() as f64;
        let sources = facts.shapes.of(inst).sources;
        let mut charge_row =
            |dim, amount| self.slots.push(Charge { node, sources: sources.without(Sources::dim(dim)), amount });
        match access.method {
            Method::Wide { .. }
                if inst == bundle.anchor()
                    && let Some(jump) = caches::jump(facts, inst, memory) =>
            {
                // A pack's rows are long already.
                let is_short = jump != Jump::Unforeseeable && packs.of(inst).is_none();
                charge_row(single.dim, if is_short { memory.new_short_row } else { memory.new_long_row });
                share
            }
            // They share the cost of reaching each lane's address.
            Method::Transposed { dim } => {
                charge_row(dim, share - memory.transpose);
                memory.transpose
            }
            _ => share,
        }
    }

    /// Of the whole bundle, for one vector.
    fn access(&self, inst: Value, bundle: &Bundle, access: &Access) -> Slots {
        let (memory, lanes, registers) = (&self.costs.memory, self.lanes(), self.registers(inst));
        let per_word = f64::from(WORD_BITS / access.member.bits().min(WORD_BITS));
        let is_sorted = f64::from(self.direction.packs.of(inst).is_none());
        let sort = |count: f64| {
            let rounds = (count / per_word).max(count.min(2.0)).log2();
            is_sorted * count * rounds * registers * self.costs.vectors.operation
        };
        let runs = || lanes * memory.run_per_lane + sort(bundle.length().into());
        let moving = match access.method {
            Method::Scalar | Method::OneAddress => memory.scalar_access,
            Method::Wide { pitch, .. } => {
                let members = (pitch.abs() * i64::from(access.joined)) as f64;
                members * registers * memory.wide_access + sort(members)
            }
            Method::Runs { .. } => runs(),
            // A run of one word.
            Method::Gather if access.joined > 1 => runs(),
            Method::Gather | Method::Transposed { .. } => {
                lanes * memory.gather_per_lane * if inst.is(LLVMStore) { memory.scatter } else { 1.0 }
            }
        };
        memory.stride_test * f64::from(access.guessed) + moving + self.at_edge(access)
    }

    /// About one vector in each row falls back. That adds up only where a vector has more lanes than usual.
    fn at_edge(&self, access: &Access) -> Slots {
        let may_fall_back = access.guessed || matches!(access.method, Method::Wide { partial: Partial::FallsBack, .. });
        if !may_fall_back || self.direction.single.lanes <= self.unit.lanes() {
            return 0.0;
        }
        let share = self.lanes() / self.costs.assumptions.range_items;
        share * self.lanes() * self.costs.memory.gather_per_lane
    }

    /// The size of the widened function.
    pub fn instructions(&self, tile: &Tile) -> usize {
        let each = |charge: &Charge| if charge.amount > LONG { LONG_INSTRUCTIONS } else { 1 };
        self.slots.iter().map(|charge| tile.copies(charge.sources) as usize * each(charge)).sum()
    }

    /// The cost of one pass through the widened function.
    pub fn cost(&self, tile: &Tile) -> Slots {
        let (cfg, vectors) = (&self.direction.facts.cfg, &self.costs.vectors);
        let mut issue = self.by_node(&self.slots, tile);
        let working = (tile.parts() as f64).min(vectors.most_working_registers);
        let registers = f64::from(self.unit.registers);
        let excess = |needed: f64| (needed + vectors.reserved_registers + working - registers).max(0.0);
        let needs = self.by_node(&self.residents, tile).into_iter().zip(self.by_node(&self.variables, tile));
        for (slots, (residents, variables)) in issue.iter_mut().zip(needs) {
            // Once the variables alone fill the registers, LLVM moves nearly all of them in each iteration.
            let moved = if variables < registers { excess(variables) } else { variables.max(excess(variables)) };
            *slots += vectors.spill * excess(residents) + vectors.spilled_variable * moved;
        }
        let body = super::total(cfg, &self.frequencies(tile), &issue, &self.latencies, self.costs);
        self.costs.operations.next_tile + body
    }

    fn by_node(&self, charges: &[Charge], tile: &Tile) -> Vec<f64> {
        let mut sums = vec![0.0; self.direction.facts.cfg.nodes.len()];
        charges.iter().for_each(|charge| sums[charge.node] += charge.amount * f64::from(tile.copies(charge.sources)));
        sums
    }

    fn frequencies(&self, tile: &Tile) -> Vec<f64> {
        let (facts, assumed) = (&self.direction.facts, &self.costs.assumptions);
        let control = Control::new(facts, tile);
        let taken = |node: usize| if control.diverges[node] { assumed.taken_by_any_lane } else { assumed.taken };
        let mut frequencies = frequency::frequencies(&facts.cfg, assumed, taken);
        for &Loop { header, repeat, strategy } in &control.loops {
            let is_ragged = |outer: &Loop| matches!(outer.strategy, LoopStrategy::Masked { by_data: true, .. });
            let is_nested =
                control.loops.iter().any(|outer| outer.header < header && repeat < outer.repeat && is_ragged(outer));
            let factor = self.slowest_lane(strategy, is_nested, tile);
            frequencies[header..repeat].iter_mut().for_each(|frequency| *frequency *= factor);
        }
        frequencies
    }

    /// The iterations of a loop's slowest lane, against the mean. `is_nested` if data decide those of a loop around it.
    fn slowest_lane(&self, strategy: LoopStrategy, is_nested: bool, tile: &Tile) -> Factor {
        let (assumed, doublings) = (&self.costs.assumptions, (tile.parts() as f64).log2());
        match strategy {
            LoopStrategy::Uniform => 1.0,
            LoopStrategy::Masked { by_data: false, .. } => 1.0 + assumed.slowest_id_per_doubling * doublings,
            LoopStrategy::Masked { .. } if is_nested => {
                1.0 + assumed.slowest_walk_per_doubling * (f64::from(tile.lanes).log2() + doublings)
            }
            LoopStrategy::Masked { .. } => assumed.slowest_lane + assumed.slowest_lane_per_doubling * doublings,
        }
    }
}
