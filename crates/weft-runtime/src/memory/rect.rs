//! Regions of bytes in linear memory. Every transfer is one, a plain range included.

use std::ops::Range;

/// Bytes in a row, rows in a slice, and slices.
pub type Size = [usize; 3];

/// A region whose rows are in ascending order and do not overlap, and whose end fits a `usize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    /// An address, or an offset in a memory object.
    pub start: usize,
    pub size: Size,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Rect {
    pub fn linear(start: usize, length: usize) -> Self {
        Self { start, size: [length, 1, 1], row_pitch: length, slice_pitch: length }
    }

    /// The region at `origin` of an array that starts at `base`, or `None` if it would leave the address space.
    pub(super) fn at(base: usize, origin: Size, size: Size, row_pitch: usize, slice_pitch: usize) -> Option<Self> {
        let advance = |from: usize, [x, y, z]: Size| {
            from.checked_add(x)?.checked_add(y.checked_mul(row_pitch)?)?.checked_add(z.checked_mul(slice_pitch)?)
        };
        let start = advance(base, origin)?;
        advance(start, [size[0], size[1] - 1, size[2] - 1])?;
        Some(Self { start, size, row_pitch, slice_pitch })
    }

    pub(super) fn moved(self, by: usize) -> Self {
        Self { start: self.start + by, ..self }
    }

    /// The bytes in the region, without the gaps.
    pub fn volume(&self) -> usize {
        self.size.iter().product()
    }

    /// From the first byte to the last, with the gaps.
    pub fn span(&self) -> Range<usize> {
        self.start..self.row(self.size[1] * self.size[2] - 1) + self.size[0]
    }

    pub fn is_contiguous(&self) -> bool {
        self.span().len() == self.volume()
    }

    /// The start of a row, counted through all slices.
    pub fn row(&self, index: usize) -> usize {
        self.start + index % self.size[1] * self.row_pitch + index / self.size[1] * self.slice_pitch
    }

    pub(super) fn rows(self) -> impl Iterator<Item = Range<usize>> {
        (0..self.size[1] * self.size[2]).map(move |index| self.row(index)..self.row(index) + self.size[0])
    }

    /// The same bytes as one row, if there are no gaps.
    pub(super) fn flattened(self) -> Self {
        if self.is_contiguous() { Self::linear(self.start, self.volume()) } else { self }
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let (a, b) = (self.flattened(), other.flattened());
        if a.volume() == 0 || b.volume() == 0 || a.span().end <= b.start || b.span().end <= a.start {
            return false;
        }
        let (mut i, mut j) = (0, 0);
        while i < a.size[1] * a.size[2] && j < b.size[1] * b.size[2] {
            if a.row(i) + a.size[0] <= b.row(j) {
                i += 1;
            } else if b.row(j) + b.size[0] <= a.row(i) {
                j += 1;
            } else {
                return true;
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    fn any_rect() -> impl Strategy<Value = Rect> {
        (0..60usize, [1..5usize, 1..4usize, 1..4usize], 0..6usize, 0..9usize).prop_map(|(start, size, gap, more)| {
            let row_pitch = size[0] + gap;
            Rect { start, size, row_pitch, slice_pitch: row_pitch * size[1] + more }
        })
    }

    fn bytes(rect: &Rect) -> BTreeSet<usize> {
        let slices = (0..rect.size[2]).map(|z| rect.start + z * rect.slice_pitch);
        let rows = slices.flat_map(|slice| (0..rect.size[1]).map(move |y| slice + y * rect.row_pitch));
        rows.flat_map(|row| row..row + rect.size[0]).collect()
    }

    proptest! {
        #[test]
        fn overlap_is_exact(a in any_rect(), b in any_rect()) {
            prop_assert_eq!(a.overlaps(&b), !bytes(&a).is_disjoint(&bytes(&b)));
        }
    }

    #[test]
    fn a_region_past_the_address_space_is_refused() {
        assert!(Rect::at(0, [0, usize::MAX / 2, 0], [1, 1, 1], 4, 4).is_none());
        assert!(Rect::at(usize::MAX - 8, [0; 3], [4, 3, 1], 4, 12).is_none());
    }
}
