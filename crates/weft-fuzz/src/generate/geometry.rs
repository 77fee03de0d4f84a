//! The ND-range of a kernel.

use fastrand::Rng;
use weft_client::Range;

use super::Feature;

/// Small enough for every device.
const MAX_GROUP: usize = 256;
/// NVIDIA's cards allow no more along the third dimension.
const MAX_DEPTH: usize = 64;
const MAX_ITEMS: usize = 1200;

pub struct Geometry {
    pub global: Vec<usize>,
    /// `None` leaves it to the driver; the kernel then asks nothing about its group.
    pub local: Option<Vec<usize>>,
    pub offset: Vec<usize>,
}

impl Geometry {
    pub fn draw(rng: &mut Rng, features: &[Feature]) -> Self {
        if features.contains(&Feature::LongItems) {
            return Self { global: vec![rng.usize(1..=6)], local: Some(vec![1]), offset: vec![0] };
        }
        let dimensions = [1, 1, 1, 2, 2, 3][rng.usize(..6)];
        let (local, global) = loop {
            let (local, global): (Vec<_>, Vec<_>) = (0..dimensions).map(|_| sizes(rng, features)).unzip();
            let items = global.iter().product::<usize>();
            let fits =
                local.iter().product::<usize>() <= MAX_GROUP && local.get(2).is_none_or(|&depth| depth <= MAX_DEPTH);
            if fits && items <= MAX_ITEMS && (items > 8 || rng.u8(..8) == 0) {
                break (local, global);
            }
        };
        let shifted = rng.u8(..3) == 0;
        let mut offset: Vec<_> = (0..dimensions).map(|_| if shifted { rng.usize(..300) } else { 0 }).collect();
        if features.contains(&Feature::HugeOffsets) {
            let dimension = rng.usize(..dimensions);
            offset[dimension] = (1 << rng.u32(31..=32)) - rng.usize(..=global[dimension] + 1);
        }
        let needs_groups = [Feature::Barriers, Feature::Collectives, Feature::SubGroups];
        let has_groups = needs_groups.iter().any(|feature| features.contains(feature)) || rng.bool();
        Self { global, local: has_groups.then_some(local), offset }
    }

    pub fn dimensions(&self) -> usize {
        self.global.len()
    }

    pub fn items(&self) -> usize {
        self.global.iter().product()
    }

    /// The work-items of a full group.
    pub fn group_size(&self) -> usize {
        self.local.iter().flatten().product()
    }

    pub fn groups_along(&self, dimension: usize) -> usize {
        self.local.as_ref().map_or(1, |local| self.global[dimension].div_ceil(local[dimension]))
    }

    pub fn groups(&self) -> usize {
        (0..self.dimensions()).map(|dimension| self.groups_along(dimension)).product()
    }

    /// The text of a linear id, with the dimensions nested in the given order, the fastest first.
    pub fn linear(order: &[usize], id: impl Fn(usize) -> String, size: impl Fn(usize) -> String) -> String {
        let (&slowest, faster) = order.split_last().expect("a dimension");
        faster.iter().rev().fold(id(slowest), |outer, &it| format!("({outer}) * {} + {}", size(it), id(it)))
    }

    pub fn range(&self) -> Range {
        let offset = self.offset.iter().any(|&offset| offset != 0).then(|| self.offset.clone());
        Range { global: self.global.clone(), local: self.local.clone(), offset }
    }
}

/// The local and the global size of one dimension.
fn sizes(rng: &mut Rng, features: &[Feature]) -> (usize, usize) {
    let local = match rng.u8(..4) {
        0 => rng.usize(1..=5),
        1 => rng.usize(1..=70),
        2 => 1 << rng.u32(..=7),
        _ => (8 << rng.u32(..=4)) + rng.usize(..3) - 1,
    };
    let rest = if features.contains(&Feature::NonUniformGroups) { rng.usize(..local) } else { 0 };
    (local, local * rng.usize(1..=4) + rest)
}
