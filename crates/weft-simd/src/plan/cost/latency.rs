//! How long the chains of dependent instructions take.

use rustc_hash::FxHashMap;
use weft_ir::cfg::Cfg;
use weft_ir::effects;
use weft_llvm::names::*;
use weft_llvm::{Block, Value, space};

use crate::analysis::rare::rare_nodes;
use crate::costs::{Costs, Cycles};

/// A loop's further variables share these places, which can only lengthen its chains.
const VARIABLES: usize = 16;

/// The least time that one pass takes through each loop, by header, and through the rest, at node 0.
pub struct Latencies {
    floors: Vec<Cycles>,
    chains: Vec<Chains>,
}

/// When a value is ready: from the start of its pass, and from each of its loop's variables.
#[derive(Clone, Copy)]
struct Ready {
    from_start: f32,
    from_variable: [f32; VARIABLES],
}

impl Ready {
    const AT_ONCE: Self = Self { from_start: 0.0, from_variable: [f32::NEG_INFINITY; VARIABLES] };

    fn wait_for(&mut self, input: &Self) {
        self.from_start = self.from_start.max(input.from_start);
        self.from_variable.iter_mut().zip(input.from_variable).for_each(|(own, input)| *own = own.max(input));
    }

    fn delay(&mut self, cycles: f32) {
        self.from_variable.iter_mut().chain([&mut self.from_start]).for_each(|time| *time += cycles);
    }
}

/// The chains of one loop, without its inner loops.
#[derive(Clone, Default)]
struct Chains {
    ready: FxHashMap<Value, Ready>,
    longest: Cycles,
    reads_private: bool,
    writes_private: bool,
}

impl Chains {
    /// `variable` is the number of a phi in the loop's header.
    fn add(&mut self, inst: Value, variable: Option<usize>, cycles: Cycles) {
        let mut own = Ready::AT_ONCE;
        if let Some(number) = variable {
            own.from_variable[number % VARIABLES] = 0.0;
        }
        inst.operands().iter().filter_map(|operand| self.ready.get(operand)).for_each(|input| own.wait_for(input));
        own.delay(cycles as f32);
        self.ready.insert(inst, own);
        self.longest = self.longest.max(own.from_start.into());
        if effects::pointer(inst).and_then(effects::address_space) == Some(space::PRIVATE) {
            *if inst.is(LLVMStore) { &mut self.writes_private } else { &mut self.reads_private } = true;
        }
    }

    /// The longest chain from one of the header's phis to its own next value.
    fn recurrence(&self, header: Block) -> Cycles {
        let around = |(number, phi): (usize, Value)| {
            let next = phi.operands().into_iter().filter_map(|value| self.ready.get(&value));
            next.fold(0f32, |most, next| most.max(next.from_variable[number % VARIABLES]))
        };
        header.phis().into_iter().enumerate().map(around).fold(0.0, f32::max).into()
    }

    /// The part of the longest chain that a core cannot overlap with the next pass.
    fn exposed(&self, is_loop: bool, costs: &Costs) -> Cycles {
        let through_private = is_loop && self.reads_private && self.writes_private;
        let least = if through_private { costs.assumptions.chain_through_private } else { 0.0 };
        self.longest * (self.ready.len() as f64 / costs.reorder_window).clamp(least, 1.0)
    }
}

impl Latencies {
    pub fn new(cfg: &Cfg, costs: &Costs, latency: impl Fn(Value) -> Cycles) -> Self {
        let (rare, mut chains) = (rare_nodes(cfg), vec![Chains::default(); cfg.nodes.len()]);
        for (node, block) in cfg.blocks().filter(|&(node, _)| !rare[node]) {
            let header = cfg.nodes[node].in_loop.unwrap_or(0);
            for (position, inst) in block.instructions().into_iter().enumerate() {
                let variable = (inst.is(LLVMPHI) && node == header).then_some(position);
                chains[header].add(inst, variable, latency(inst));
            }
        }
        let floor = |(node, chains): (usize, &Chains)| {
            let recurrence = cfg.block(node).map_or(0.0, |header| chains.recurrence(header));
            recurrence.max(chains.exposed(node > 0, costs))
        };
        Self { floors: chains.iter().enumerate().map(floor).collect(), chains }
    }

    /// Makes each pass through a loop wait until `value` was ready in the last one.
    pub fn wait_for(&mut self, header: usize, value: Value) {
        let ready = self.chains[header].ready.get(&value).map_or(0.0, |ready| ready.from_start);
        self.floors[header] = self.floors[header].max(ready.into());
    }

    pub fn floor(&self, header: usize) -> Cycles {
        self.floors[header]
    }
}
