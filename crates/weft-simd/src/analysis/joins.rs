//! Where work-items that part at a branch meet again.

use std::collections::BTreeMap;

use weft_ir::cfg::Cfg;

/// The nodes that two disjoint paths from `branch` reach. Their phis tell which way a work-item went.
///
/// A loop's `Repeat` leads to all its exits, so an exit that some take now and others later is among them.
pub fn joins(cfg: &Cfg, branch: usize) -> Vec<usize> {
    // Each pending node is labelled with the last point that all paths to it share.
    let mut pending: BTreeMap<_, _> = cfg.nodes[branch].successors.iter().map(|&to| (to, (to, false))).collect();
    let mut found = Vec::new();
    while let Some((node, (label, is_join))) = pending.pop_first() {
        if is_join {
            found.push(node);
        }
        if pending.is_empty() {
            break;
        }
        for &to in &cfg.nodes[node].successors {
            let known = pending.entry(to).or_insert((label, false));
            if known.0 != label {
                *known = (to, true);
            }
        }
    }
    found
}
