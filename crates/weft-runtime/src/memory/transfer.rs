//! The three things that a device must do for every memory command.

use std::ops::Range;

use super::Rect;

/// Work on raw addresses, checked and ready to run. No region is empty.
#[derive(Clone, Debug)]
pub enum Transfer {
    /// The two regions have one size. Where neither has gaps, both are one row.
    Copy { from: Place, to: Place },
    /// Each row starts with the pattern's first byte and holds a whole number of patterns.
    Fill { to: Place, pattern: Pattern },
    /// A hint to move shared memory to the device or to the host.
    Prefetch { range: Range<usize>, to_host: bool },
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub space: Space,
    pub rect: Rect,
}

/// Whose address a [`Place`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// Any pointer that the host can use.
    Host,
    /// [`super::Residence::Device`] memory of the device that runs the transfer.
    Device,
    /// Shared virtual memory that the context allocated.
    Shared,
}

impl Transfer {
    pub(super) fn copy(mut from: Place, mut to: Place) -> Self {
        if from.rect.is_contiguous() && to.rect.is_contiguous() {
            (from.rect, to.rect) = (from.rect.flattened(), to.rect.flattened());
        }
        Self::Copy { from, to }
    }

    pub(super) fn fill(to: Place, pattern: Pattern) -> Self {
        Self::Fill { to: Place { rect: to.rect.flattened(), ..to }, pattern }
    }

    /// The bytes that it writes.
    pub fn volume(&self) -> usize {
        match self {
            Self::Copy { to, .. } | Self::Fill { to, .. } => to.rect.volume(),
            Self::Prefetch { .. } => 0,
        }
    }
}

/// What a fill repeats, cut to its shortest period: a power of two up to [`Pattern::MAX`] bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern(smallvec::SmallVec<[u8; 16]>);

impl Pattern {
    pub const MAX: usize = 128;

    /// The length of `bytes` must be a power of two up to [`Self::MAX`].
    pub(super) fn new(mut bytes: &[u8]) -> Self {
        while bytes.len() > 1 && bytes[..bytes.len() / 2] == bytes[bytes.len() / 2..] {
            bytes = &bytes[..bytes.len() / 2];
        }
        Self(bytes.into())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}
