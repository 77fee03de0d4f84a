//! Which copies of a buffer are current, range by range: two devices may each be writing a sub-buffer of it.

use std::ops::Range;

/// A set of copies, one bit for each. The empty set marks bytes that nobody has written.
pub(super) type Holders = u64;

/// Runs of bytes that cover a buffer, each given by its end. Neighbours differ.
#[derive(Debug)]
pub(super) struct Validity(Vec<(usize, Holders)>);

impl Validity {
    pub fn new(size: usize, holders: Holders) -> Self {
        Self(vec![(size, holders)])
    }

    /// The runs within `range`, which must not be empty.
    pub fn runs(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, Holders)> {
        let mut start = range.start;
        self.0[self.0.partition_point(|run| run.0 <= start)..].iter().map_while(move |&(end, holders)| {
            let run = start..end.min(range.end);
            start = run.end;
            (!run.is_empty()).then_some((run, holders))
        })
    }

    pub fn update(&mut self, range: Range<usize>, change: impl Fn(Holders) -> Holders) {
        if self.runs(range.clone()).all(|(_, holders)| change(holders) == holders) {
            return;
        }
        let (first, last) = (self.cut(range.start), self.cut(range.end));
        self.0[first..last].iter_mut().for_each(|run| run.1 = change(run.1));
        self.0.dedup_by(|next, kept| {
            let same = next.1 == kept.1;
            if same {
                kept.0 = next.0;
            }
            same
        });
    }

    /// Makes a run start at `offset`, and gives its index.
    fn cut(&mut self, offset: usize) -> usize {
        match self.0.binary_search_by_key(&offset, |run| run.0) {
            Ok(before) => before + 1,
            Err(_) if offset == 0 => 0,
            Err(index) => {
                self.0.insert(index, (offset, self.0[index].1));
                index + 1
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn runs_match_a_set_for_each_byte(steps in prop::collection::vec((0..24usize, 1..25usize, 0..3u64, any::<bool>()), 1..20)) {
            let (mut validity, mut model) = (Validity::new(24, 0), [0; 24]);
            for (start, length, copy, writes) in steps {
                let range = start..24.min(start + length);
                let change = |holders: Holders| if writes { 1u64 << copy } else { holders | 1u64 << copy };
                let seen: Vec<_> = validity.runs(range.clone()).flat_map(|(run, set)| run.map(move |_| set)).collect();
                prop_assert_eq!(&seen[..], &model[range.clone()]);
                validity.update(range.clone(), change);
                model[range].iter_mut().for_each(|holders| *holders = change(*holders));
                prop_assert_eq!(validity.0.len(), model.chunk_by(|a, b| a == b).count());
            }
        }
    }
}
