//! How often each node is taken to run.

use weft_ir::cfg::Cfg;

use crate::analysis::rare::rare_nodes;
use crate::costs::{Assumptions, Share};

/// Keeps a deep nest of loops from making every cost infinite.
const MAX_FREQUENCY: f64 = 1e12;

/// The runs of each node for one of the function. `taken` says, of a node, how often one side of its branch runs.
pub fn frequencies(cfg: &Cfg, assumed: &Assumptions, taken: impl Fn(usize) -> Share) -> Vec<f64> {
    let (rare, mut frequencies) = (rare_nodes(cfg), vec![1.0; cfg.nodes.len()]);
    for (node, info) in cfg.nodes.iter().enumerate().skip(1) {
        let is_only_way_on = |header: usize| {
            cfg.nodes[header]
                .repeat
                .is_some_and(|repeat| cfg.nodes[info.scope].successors.iter().all(|&to| to == node || to > repeat))
        };
        let unrolled_by = |repeat: usize| cfg.block(repeat - 1).and_then(crate::prepare::unrolled_by).unwrap_or(1);
        let factor = match info.repeat {
            _ if rare[node] => 0.0,
            Some(repeat) => assumed.trips / unrolled_by(repeat) as f64,
            None if cfg.follows_scope(node) || info.in_loop.is_some_and(is_only_way_on) => 1.0,
            None => taken(info.scope),
        };
        frequencies[node] = (frequencies[info.scope] * factor).min(MAX_FREQUENCY);
    }
    frequencies
}

/// The same, where no branch is special.
pub fn plain_frequencies(cfg: &Cfg, assumed: &Assumptions) -> Vec<f64> {
    frequencies(cfg, assumed, |_| assumed.taken)
}
