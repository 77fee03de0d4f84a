//! The block of work-items that one pass through a widened function runs.

use crate::analysis::shape::{Shape, Sources};

/// Vectors of `lanes` work-items along `dim`, `vectors[d]` of them side by side in each dimension `d`.
///
/// The vectors are the tile's *parts*. They share control flow, which hides the latency of each, and they share every
/// value that does not depend on the dimension in which they differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    pub dim: usize,
    pub lanes: u32,
    pub vectors: [u32; 3],
}

impl Tile {
    pub const SCALAR: Self = Self { dim: 0, lanes: 1, vectors: [1; 3] };

    pub fn parts(&self) -> usize {
        self.vectors.iter().product::<u32>() as usize
    }

    /// Work-items along `dim`.
    pub fn size(&self, dim: usize) -> u32 {
        self.vectors[dim] * if dim == self.dim { self.lanes } else { 1 }
    }

    fn position(&self, part: usize) -> [u32; 3] {
        let ([x, y, _], part) = (self.vectors, part as u32);
        [part % x, part / x % y, part / x / y]
    }

    /// How far the part's first work-item lies from the tile's.
    pub(crate) fn offset(&self, part: usize, dim: usize) -> u32 {
        self.position(part)[dim] * self.size(dim) / self.vectors[dim]
    }

    /// The first part that agrees with `part` on values that depend on `sources`.
    pub(crate) fn leader(&self, part: usize, sources: Sources) -> usize {
        let position = self.position(part);
        let [x, y, z] = [0, 1, 2].map(|dim| if sources.meets(Sources::dim(dim)) { position[dim] } else { 0 });
        ((z * self.vectors[1] + y) * self.vectors[0] + x) as usize
    }

    /// The parts that compute what depends on `sources`.
    pub(crate) fn leaders(self, sources: Sources) -> impl Iterator<Item = usize> {
        (0..self.parts()).filter(move |&part| self.leader(part, sources) == part)
    }

    /// The parts that take such values from `leader`, itself among them.
    pub(crate) fn followers(self, leader: usize, sources: Sources) -> impl Iterator<Item = usize> {
        (0..self.parts()).filter(move |&part| self.leader(part, sources) == leader)
    }

    /// The leaders for `sources`, with those together that differ only along `dim`.
    pub(crate) fn columns(self, sources: Sources, dim: usize) -> Vec<Vec<usize>> {
        let rest = sources.without(Sources::dim(dim));
        let column = |first| self.leaders(sources).filter(|&part| self.leader(part, rest) == first).collect();
        self.leaders(rest).map(column).collect()
    }

    /// How many different values the parts hold.
    pub(crate) fn copies(&self, sources: Sources) -> u32 {
        (0..3).filter(|&dim| sources.meets(Sources::dim(dim))).map(|dim| self.vectors[dim]).product()
    }

    /// Whether all the tile's work-items agree.
    pub(crate) fn agrees_on(&self, shape: Shape) -> bool {
        shape.is_uniform() && self.copies(shape.sources) == 1
    }
}
