//! The cost model: each block's issue slots times how often it runs, and no less than its chains of dependences take.

pub mod frequency;
mod latency;
mod price;
mod scalar;
mod vector;

use weft_ir::cfg::Cfg;

use self::latency::Latencies;
pub use self::scalar::scalar_cost;
pub use self::vector::VectorModel;
use crate::costs::{Costs, Slots};

/// Adds up the nodes. Each loop, and the code outside them, takes at least as long as its dependences do.
fn total(cfg: &Cfg, frequencies: &[f64], issue: &[Slots], latencies: &Latencies, costs: &Costs) -> Slots {
    let mut sums = vec![0.0; cfg.nodes.len()];
    for (node, info) in cfg.nodes.iter().enumerate() {
        sums[info.in_loop.unwrap_or(0)] += frequencies[node] * issue[node];
    }
    let floor = |node: usize| frequencies[node] * latencies.floor(node) * costs.slots_per_cycle;
    sums.iter().enumerate().map(|(node, &sum)| sum.max(floor(node))).sum()
}
