//! A work-group's place in the ND-range.

use std::array;

use weft_client::Range;

use crate::evaluate::code::Query;

/// The size of sub-groups, and of groups, in kernels that cannot tell.
pub const UNSEEN_SIZE: usize = 64;

#[derive(Clone, Copy)]
pub struct Group {
    global: [usize; 3],
    offset: [usize; 3],
    /// The size of a full group.
    full: [usize; 3],
    id: [usize; 3],
    size: [usize; 3],
    pub sub_group_size: usize,
}

fn unflatten(linear: usize, size: [usize; 3]) -> [usize; 3] {
    [linear % size[0], linear / size[0] % size[1], linear / (size[0] * size[1])]
}

impl Group {
    pub fn all(range: &Range, sub_group_size: usize) -> Vec<Self> {
        let padded = |sizes: &[usize], rest| array::from_fn(|at| sizes.get(at).copied().unwrap_or(rest));
        let global: [usize; 3] = padded(&range.global, 1);
        let full = padded(range.local.as_deref().unwrap_or(&[UNSEEN_SIZE]), 1).map(|size| size.max(1));
        let offset = padded(range.offset.as_deref().unwrap_or_default(), 0);
        let groups: [usize; 3] = array::from_fn(|at| global[at].div_ceil(full[at]));
        let group = |linear| {
            let id = unflatten(linear, groups);
            let size = array::from_fn(|at| full[at].min(global[at] - id[at] * full[at]));
            Self { global, offset, full, id, size, sub_group_size }
        };
        (0..groups.iter().product()).map(group).collect()
    }

    pub fn items(&self) -> usize {
        self.size.iter().product()
    }

    /// The answer for the work-item whose linear local id is `item`.
    pub fn answer(&self, query: Query, dimension: usize, item: usize) -> usize {
        let position = |at: usize| self.id[at] * self.full[at] + unflatten(item, self.size)[at];
        let lanes = self.sub_group_size;
        match query {
            Query::GlobalId => self.offset[dimension] + position(dimension),
            Query::GlobalSize => self.global[dimension],
            Query::GlobalOffset => self.offset[dimension],
            Query::GlobalLinearId => (position(2) * self.global[1] + position(1)) * self.global[0] + position(0),
            Query::LocalId => unflatten(item, self.size)[dimension],
            Query::LocalSize => self.size[dimension],
            Query::LocalLinearId => item,
            Query::GroupId => self.id[dimension],
            Query::Groups => self.global[dimension].div_ceil(self.full[dimension]),
            Query::SubGroupId => item / lanes,
            Query::SubGroupSize => lanes.min(self.items() - item / lanes * lanes),
            Query::SubGroupLocalId => item % lanes,
            Query::SubGroups => self.items().div_ceil(lanes),
        }
    }
}
