//! The code that hardly ever runs.

use weft_ir::Primitive;
use weft_ir::cfg::Cfg;

/// The nodes behind [`Primitive::Any`], which guards the borders of a launch and unusual inputs of built-in functions.
pub fn rare_nodes(cfg: &Cfg) -> Vec<bool> {
    let mut rare = vec![false; cfg.nodes.len()];
    for (node, block) in cfg.blocks().skip(1) {
        let scope = cfg.nodes[node].scope;
        let tested = cfg.condition(scope).is_some_and(|test| Primitive::of(test) == Some(Primitive::Any));
        let taken = cfg.block(scope).is_some_and(|from| from.successors().first() == Some(&block));
        rare[node] = rare[scope] || tested && taken && !cfg.follows_scope(node);
    }
    rare
}
