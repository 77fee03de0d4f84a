//! The mappings of one storage that are still open. No operation walks them all, as a program may have thousands.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use smallvec::SmallVec;

use super::{MapFlags, Rect};

/// How many regions with gaps are kept whole, before further ones are indexed row by row.
const WHOLE_REGIONS: usize = 8;

/// Names a memory object among those that share the storage.
pub type Owner = usize;

#[derive(Clone, Copy)]
pub struct Mapping {
    pub rect: Rect,
    pub flags: MapFlags,
}

#[derive(Default)]
pub struct OpenMaps {
    /// By owner and first byte, the oldest first.
    by_start: BTreeMap<(Owner, usize), SmallVec<[Mapping; 1]>>,
    counts: HashMap<Owner, usize>,
    total: usize,
    written: DisjointRegions,
}

impl OpenMaps {
    /// Returns false, and adds nothing, if the mapping is for writing and so is another of the same bytes.
    pub fn open(&mut self, owner: Owner, mapping: Mapping) -> bool {
        if mapping.flags.asks_to_write() && !self.written.insert(mapping.rect) {
            return false;
        }
        self.by_start.entry((owner, mapping.rect.start)).or_default().push(mapping);
        *self.counts.entry(owner).or_default() += 1;
        self.total += 1;
        true
    }

    /// Ends the owner's latest mapping that starts at `start`.
    pub fn close(&mut self, owner: Owner, start: usize) -> Option<Mapping> {
        let alike = self.by_start.get_mut(&(owner, start))?;
        let mapping = alike.pop()?;
        if alike.is_empty() {
            self.by_start.remove(&(owner, start));
        }
        if mapping.flags.asks_to_write() {
            self.written.remove(mapping.rect);
        }
        *self.counts.get_mut(&owner)? -= 1;
        self.total -= 1;
        Some(mapping)
    }

    pub fn close_all(&mut self, owner: Owner) {
        while let Some((&(_, start), _)) = self.by_start.range((owner, 0)..=(owner, usize::MAX)).next() {
            self.close(owner, start);
        }
        self.counts.remove(&owner);
    }

    pub fn count(&self, owner: Owner) -> usize {
        self.counts.get(&owner).copied().unwrap_or(0)
    }

    pub fn total(&self) -> usize {
        self.total
    }
}

/// Regions with no byte in common, although the rows of one may lie between those of another.
#[derive(Default)]
struct DisjointRegions {
    /// The end of each run of bytes, by its start.
    runs: BTreeMap<usize, usize>,
    /// A few regions with gaps. One part of a large image would otherwise cost as much as it has rows.
    whole: Vec<Rect>,
}

impl DisjointRegions {
    /// Returns false, and adds nothing, if `rect` has a byte in common with a region.
    fn insert(&mut self, rect: Rect) -> bool {
        let rect = rect.flattened();
        let meets_a_run = self.has_run_in(rect.span()) && rect.rows().any(|row| self.has_run_in(row));
        if meets_a_run || self.whole.iter().any(|other| other.overlaps(&rect)) {
            return false;
        }
        if !rect.is_contiguous() && self.whole.len() < WHOLE_REGIONS {
            self.whole.push(rect);
        } else {
            self.runs.extend(rect.rows().map(|row| (row.start, row.end)));
        }
        true
    }

    fn remove(&mut self, rect: Rect) {
        let rect = rect.flattened();
        match self.whole.iter().position(|other| *other == rect) {
            Some(index) => _ = self.whole.swap_remove(index),
            None => rect.rows().for_each(|row| _ = self.runs.remove(&row.start)),
        }
    }

    fn has_run_in(&self, bytes: Range<usize>) -> bool {
        self.runs.range(..bytes.end).next_back().is_some_and(|(_, &end)| end > bytes.start)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn small_rect() -> impl Strategy<Value = Rect> {
        (0..400usize, 1..4usize, 1..4usize, 0..20usize).prop_map(|(start, width, rows, gap)| Rect {
            start,
            size: [width, rows, 1],
            row_pitch: width + gap,
            slice_pitch: (width + gap) * rows,
        })
    }

    proptest! {
        #[test]
        fn the_index_agrees_with_a_list(steps in prop::collection::vec((small_rect(), 0..4u8), 0..120)) {
            let (mut regions, mut list) = (DisjointRegions::default(), Vec::<Rect>::new());
            for (rect, choice) in steps {
                if choice == 0 && !list.is_empty() {
                    regions.remove(list.swap_remove(rect.start % list.len()));
                } else {
                    let is_free = !list.iter().any(|other| other.overlaps(&rect));
                    prop_assert_eq!(regions.insert(rect), is_free);
                    list.extend(is_free.then_some(rect));
                }
            }
        }
    }
}
