//! What is known of the NDRange, and which range of work-items one pass runs.

use weft_abi::explanation::{Reach, Tile};
use weft_abi::program::KernelInfo;
use weft_abi::protocol::PrivateLayout;
use weft_abi::target::{CPU_SUB_GROUP_SIZE, Variant};
use weft_ir::{Primitive, primitive};
use weft_llvm::Value;
use weft_simd::{Extent, RangeFunction};

use crate::lower::together::lock_step::{Reliance, WIDEST_WARP};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ranges {
    /// A range is a work-group.
    Groups,
    /// A range is a work-group laid out in one row, by linear local id, since sub-groups run across its rows.
    Linear,
    /// A range is a run of groups along dimension 0, for a kernel that cannot tell them apart.
    Merged,
}

pub struct Geometry {
    pub info: KernelInfo,
    pub variant: Variant,
    pub ranges: Ranges,
    pub reliance: Reliance,
    has_sub_groups: bool,
}

impl Geometry {
    pub fn new(info: KernelInfo, variant: &Variant) -> Self {
        Self { info, variant: variant.clone(), ranges: Ranges::Groups, reliance: Reliance::None, has_sub_groups: false }
    }

    pub fn enqueued_size(&self) -> Option<[u32; 3]> {
        self.variant.local_size.or(self.info.required_local_size)
    }

    pub fn is_uniform(&self, dim: usize) -> bool {
        let sizes = self.enqueued_size().zip(self.variant.global_size);
        self.variant.uniform_groups
            || self.info.uniform_groups
            || self.enqueued_size().is_some_and(|local| local[dim] == 1)
            || sizes.is_some_and(|(local, global)| global[dim].is_multiple_of(local[dim].into()))
    }

    /// The size of every group.
    pub fn local_size(&self) -> Option<[u32; 3]> {
        self.enqueued_size().filter(|_| (0..3).all(|dim| self.is_uniform(dim)))
    }

    pub fn group_count(&self, dim: usize) -> Option<u64> {
        Some(self.variant.global_size?[dim].div_ceil(self.enqueued_size()?[dim].into()))
    }

    pub fn sub_group_size(&self) -> u32 {
        self.info.required_sub_group_size.unwrap_or(CPU_SUB_GROUP_SIZE)
    }

    /// The lanes that vectors must have, if the kernel can tell.
    pub fn visible_lanes(&self) -> Option<u32> {
        match self.reliance {
            _ if self.has_sub_groups => Some(self.sub_group_size()),
            Reliance::None => None,
            Reliance::Possible => Some(self.sub_group_size().max(CPU_SUB_GROUP_SIZE)),
            Reliance::Likely => Some(self.sub_group_size().max(WIDEST_WARP)),
        }
    }

    /// Needs everything inlined into `function`.
    pub fn notice_sub_groups(&mut self, function: Value) {
        use Primitive::*;
        let tells =
            |&(_, found): &(Value, Primitive)| matches!(found, Lane | SubGroupId | Ballot | Shuffle | SubGroupBarrier);
        self.has_sub_groups = primitive::calls_in(function).iter().any(tells);
        let in_rows = |lanes| self.local_size().is_some_and(|[x, y, z]| x.is_multiple_of(lanes) || y * z == 1);
        if self.visible_lanes().is_some_and(|lanes| !in_rows(lanes)) {
            self.ranges = Ranges::Linear;
        }
    }

    /// Merges groups if nothing in the optimised `function` depends on where they part.
    pub fn notice_groups(&mut self, function: Value) {
        let tells = |&(call, found): &(Value, Primitive)| match found {
            Primitive::GroupId | Primitive::LocalSize | Primitive::Item => primitive::dimension(call) == 0,
            _ => found.suspends(),
        };
        if !(self.visible_lanes().is_some()
            || self.ranges == Ranges::Linear
            || self.info.uses.work_group
            || primitive::calls_in(function).iter().any(tells))
        {
            self.ranges = Ranges::Merged;
        }
    }

    pub fn extents(&self) -> [Extent; 3] {
        let size = self.local_size();
        let mut extents = size.map_or([Extent::Unknown; 3], |size| size.map(Extent::Exactly));
        match (self.ranges, size) {
            (Ranges::Linear, _) => {
                let items = size.map_or(Extent::Unknown, |size| Extent::Exactly(size.iter().product()));
                extents = [items, Extent::Exactly(1), Extent::Exactly(1)];
            }
            (Ranges::Merged, Some([x, ..])) if self.group_count(0) != Some(1) => extents[0] = Extent::MultipleOf(x),
            (Ranges::Merged, None) => extents[0] = Extent::MultipleOf(1),
            _ => {}
        }
        extents
    }

    pub fn tile(&self, run: &RangeFunction) -> Tile {
        let reach = match self.ranges {
            Ranges::Groups => Reach::Group,
            Ranges::Linear => Reach::LinearGroup,
            Ranges::Merged => Reach::RowOfGroups,
        };
        Tile { lanes: run.tile.lanes, dimension: run.tile.dim as u32, vectors: run.tile.vectors, reach }
    }

    pub fn private_layout(&self, run: &RangeFunction) -> PrivateLayout {
        let layout = PrivateLayout {
            lanes: run.tile.size(0),
            linear: self.ranges == Ranges::Linear,
            ..PrivateLayout::default()
        };
        let tiles = |dim: usize| match self.extents()[dim] {
            _ if !run.private_per_tile => Some(1),
            Extent::Exactly(size) => Some(u64::from(size.div_ceil(run.tile.size(dim)))),
            _ => None,
        };
        match (0..3).map(tiles).product::<Option<u64>>() {
            Some(tiles) => PrivateLayout { fixed: run.private_bytes.saturating_mul(tiles), ..layout },
            None => PrivateLayout { per_vector: run.private_bytes, ..layout },
        }
    }
}
