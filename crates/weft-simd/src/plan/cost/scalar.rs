//! What the scalar path costs.

use rustc_hash::FxHashSet;
use weft_ir::effects;
use weft_llvm::names::*;
use weft_llvm::{Module, Value};

use super::{Latencies, frequency, price};
use crate::analysis::Facts;
use crate::costs::{MemoryCosts, Slots};
use crate::options::Options;
use crate::plan::caches;
use crate::plan::caches::Jump;
use crate::plan::calls::Callees;
use crate::tile::Tile;

/// The most operations between a load and a branch that waits for it.
const PROBE_DEPTH: u32 = 3;

/// For one work-item, or `None` if a loop has several entries. Leaves `function` with its loops in canonical form.
pub fn scalar_cost(
    module: &Module,
    function: Value,
    callees: &Callees,
    options: &Options,
) -> Result<Option<Slots>, String> {
    function.run_passes(crate::prepare::CANONICAL, Some(options.machine))?;
    let Ok(facts) = Facts::new(module, function, &Tile::SCALAR) else { return Ok(None) };
    let (cfg, costs) = (&facts.cfg, &options.costs);
    let mut issue = vec![0.0; cfg.nodes.len()];
    for (node, block) in cfg.blocks() {
        issue[node] =
            block.instructions().into_iter().map(|inst| slots(&facts, inst, options) + callees.scalar_cost(inst)).sum();
    }
    let mut probes = FxHashSet::default();
    for (header, repeat) in cfg.loops() {
        let is_probe = |test| is_probe(&facts, test, header, PROBE_DEPTH, &costs.memory);
        probes.extend((header..repeat).filter(|&node| cfg.condition(node).is_some_and(is_probe)));
    }
    probes.into_iter().for_each(|node| issue[node] += costs.memory.probe);
    let frequencies = frequency::plain_frequencies(cfg, &costs.assumptions);
    let latencies = Latencies::new(cfg, costs, |inst| price::latency(inst, false, costs));
    Ok(Some(costs.operations.next_item + super::total(cfg, &frequencies, &issue, &latencies, costs)))
}

fn slots(facts: &Facts, inst: Value, options: &Options) -> Slots {
    let (ty, memory) = (effects::accessed_type(inst), &options.costs.memory);
    let is_bulk = inst.callee().and_then(Value::intrinsic_name).is_some_and(|name| name.starts_with("llvm.mem"));
    let loads_and_stores = |size: u64| 2 * size.div_ceil(memory.copy_step_bytes);
    let repeats = match ty {
        _ if is_bulk => inst.operand(2).as_uint().map_or(memory.unknown_copy_steps, loads_and_stores),
        _ if !ty.is_vector() || inst.is(LLVMInsertElement) => 1,
        _ if effects::is_division(inst) => ty.count(),
        _ => (facts.shapes.layout.size(ty) * 8).div_ceil(options.unit.bits.into()),
    };
    let misses = match caches::jump(facts, inst, memory) {
        Some(Jump::By(bytes)) if bytes.unsigned_abs() >= memory.page_bytes => memory.page_step,
        Some(Jump::By(_)) => memory.column_step,
        _ => 0.0,
    };
    price::slots(inst, &options.costs) * repeats as f64 + misses
}

/// Whether `value` comes from a load in the loop, at a place in global memory that follows no pattern.
fn is_probe(facts: &Facts, value: Value, header: usize, depth: u32, memory: &MemoryCosts) -> bool {
    let inside = value.is_instruction() && facts.cfg.node_of(value.block()) >= Some(header);
    let further =
        || depth > 0 && value.operands().into_iter().any(|from| is_probe(facts, from, header, depth - 1, memory));
    inside
        && facts.shapes.of(value).is_varying()
        && (caches::jump(facts, value, memory) == Some(Jump::Unforeseeable) || further())
}
