//! How a tile runs each branch and loop.

use crate::analysis::Facts;
use crate::analysis::shape::Sources;
use crate::tile::Tile;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopStrategy {
    /// All lanes leave together, so the loop stays as it is.
    Uniform,
    /// Lanes turn off as they leave, and the loop runs until the last one has.
    Masked {
        /// The first node at which they may part.
        exit: usize,
        /// Whether what is in memory decides that, and not only their ids.
        by_data: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Loop {
    pub header: usize,
    pub repeat: usize,
    pub strategy: LoopStrategy,
}

pub struct Control {
    /// For each node, whether the tile may disagree on its branch, which then becomes masks.
    pub diverges: Vec<bool>,
    pub loops: Vec<Loop>,
}

impl Control {
    pub fn new(Facts { cfg, shapes, .. }: &Facts, tile: &Tile) -> Self {
        let tested = |node| cfg.condition(node).map(|test| shapes.of(test));
        let diverges: Vec<_> =
            (0..cfg.nodes.len()).map(|node| tested(node).is_some_and(|shape| !tile.agrees_on(shape))).collect();
        let plan_loop = |(header, repeat)| {
            let exits: Vec<_> = cfg.loop_controls(header).filter(|&node| diverges[node]).collect();
            let by_data = exits.iter().filter_map(|&node| tested(node)).any(|test| test.sources.meets(Sources::MEMORY));
            let strategy = exits.first().map_or(LoopStrategy::Uniform, |&exit| LoopStrategy::Masked { exit, by_data });
            Loop { header, repeat, strategy }
        };
        Self { loops: cfg.loops().map(plan_loop).collect(), diverges }
    }

    /// Of the loop with this header.
    pub fn strategy(&self, header: usize) -> LoopStrategy {
        let at = self.loops.binary_search_by_key(&header, |found| found.header);
        self.loops[at.expect("the node is a loop's header")].strategy
    }
}
