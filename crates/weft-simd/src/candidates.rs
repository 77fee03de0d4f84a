//! The kinds of code that race for a hot kernel, in the order that [`crate::Options::candidate`] counts.

use crate::item_loops::Choice;
use crate::tile::Tile;

/// Where the inside of the launch gets code of its own, this candidate is the best one without that.
pub const WITHOUT_INTERIOR: u32 = 2;

#[derive(Clone, Copy)]
pub struct Candidate {
    pub tile: Tile,
    /// On the scalar path, which of the work-item's own loops run in vectors.
    pub loops: Choice,
    /// And in which of their tiles, counted from the best.
    pub loop_tile: u32,
}

impl Candidate {
    pub fn of(tile: Tile) -> Self {
        Self { tile, loops: Choice::Likely, loop_tile: 0 }
    }
}

/// `tiles` are in the cost model's order. `races_loops` is for a kernel that it puts on the scalar path.
pub fn list(tiles: &[Tile], races_loops: bool, has_interior: bool) -> Vec<Candidate> {
    let mut all: Vec<_> = tiles.iter().copied().map(Candidate::of).collect();
    let (best, has_choice) = (all[0], tiles.len() > 1);
    if races_loops {
        // The model does not know how long loops are, so an early challenger takes the other choice for each.
        all.insert(1, Candidate { loops: Choice::Doubtful, ..best });
        if !has_choice {
            all.insert(1, Candidate { loop_tile: 1, ..best });
        }
    }
    if has_interior && has_choice {
        all.insert(WITHOUT_INTERIOR as usize, best);
    }
    all
}
