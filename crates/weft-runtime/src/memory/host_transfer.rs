//! Runs transfers on the host's cores.

use std::ops::Range;
use std::ptr;

use weft_system::arch::{CACHE_LINE as LINE, finish_streaming, stream_line};

use super::{Pattern, Rect, Transfer};
use crate::pool::Team;

/// The bytes that one core takes at a time: enough to repay waking it. A multiple of every pattern's size.
const PIECE: usize = 256 << 10;
/// A transfer of this size would only push everything else out of the caches, so it writes past them.
const STREAM_FROM: usize = 32 << 20;

impl Transfer {
    /// Runs the transfer on the calling thread and, if it is large, on `team`.
    ///
    /// # Safety
    /// The host must be able to read the source and write the destination.
    pub unsafe fn run_on_host(&self, team: Team) {
        // SAFETY: the caller's promise.
        let run = |pieces| unsafe { self.run_pieces(pieces) };
        match self.volume().div_ceil(PIECE) {
            0 => {}
            1 => run(0..1),
            count => team.for_each(count, 1, run),
        }
    }

    /// # Safety
    /// As for [`Self::run_on_host`].
    unsafe fn run_pieces(&self, pieces: Range<usize>) {
        let bytes = pieces.start * PIECE..self.volume().min(pieces.end * PIECE);
        let stream = self.volume() >= STREAM_FROM;
        match self {
            // An application may read a buffer into the very memory that the buffer lives in.
            Self::Copy { from, to } if from.rect == to.rect => {}
            Self::Copy { from, to } => each_run(&to.rect, bytes, |row, run| {
                let (from, to) = (from.rect.row(row) + run.start, to.rect.row(row) + run.start);
                // SAFETY: the run lies in both regions.
                unsafe { copy(from as *const u8, to as *mut u8, run.len(), stream) }
            }),
            Self::Fill { to, pattern } => {
                let bytes_of = pattern.bytes();
                let repeated = std::array::from_fn(|index| bytes_of[index & (bytes_of.len() - 1)]);
                each_run(&to.rect, bytes, |row, run| {
                    let to = (to.rect.row(row) + run.start) as *mut u8;
                    // SAFETY: the run lies in the region.
                    unsafe { fill(to, run.len(), &repeated, bytes_of.len(), stream) }
                })
            }
            Self::Prefetch { .. } => {}
        }
        if stream {
            finish_streaming();
        }
    }
}

/// Cuts a range of a region's bytes at the ends of rows, and gives each part's row and its place in the row.
fn each_run(rect: &Rect, mut bytes: Range<usize>, mut visit: impl FnMut(usize, Range<usize>)) {
    let width = rect.size[0];
    let (mut row, mut start) = (bytes.start / width, bytes.start % width);
    while !bytes.is_empty() {
        let length = bytes.len().min(width - start);
        visit(row, start..start + length);
        bytes.start += length;
        (row, start) = (row + 1, 0);
    }
}

/// The part of `length` bytes at `to` that is whole cache lines, or none if that is too short to stream.
fn whole_lines(to: *mut u8, length: usize) -> Option<Range<usize>> {
    let head = to.addr().wrapping_neg() % LINE;
    (length >= 8 * LINE).then(|| head..head + (length - head) / LINE * LINE)
}

/// # Safety
/// `from` must be readable, and `to` writable, for `length` bytes.
unsafe fn copy(from: *const u8, to: *mut u8, length: usize, stream: bool) {
    // SAFETY: every offset is below `length`, and `whole_lines` aligns the streamed ones.
    unsafe {
        let Some(lines) = whole_lines(to, length).filter(|_| stream) else { return ptr::copy(from, to, length) };
        ptr::copy(from, to, lines.start);
        for offset in lines.clone().step_by(LINE) {
            stream_line(from.add(offset), to.add(offset));
        }
        ptr::copy(from.add(lines.end), to.add(lines.end), length - lines.end);
    }
}

/// `repeated` is long enough that a line or a longest pattern can be read from it at any phase.
///
/// # Safety
/// `to` must be writable for `length` bytes.
unsafe fn fill(to: *mut u8, length: usize, repeated: &[u8; 2 * Pattern::MAX], period: usize, stream: bool) {
    let at_phase = |offset: usize| repeated[offset % Pattern::MAX..].as_ptr();
    // SAFETY: every offset is below `length`, no read passes the end of `repeated`, and streamed lines are aligned.
    unsafe {
        let done = match whole_lines(to, length) {
            Some(lines) if stream => {
                ptr::copy_nonoverlapping(at_phase(0), to, lines.start);
                lines.clone().step_by(LINE).for_each(|offset| stream_line(at_phase(offset), to.add(offset)));
                lines.end
            }
            _ if period == 1 => return ptr::write_bytes(to, repeated[0], length),
            _ => {
                let whole = length - length % Pattern::MAX;
                for offset in (0..whole).step_by(Pattern::MAX) {
                    ptr::copy_nonoverlapping(at_phase(0), to.add(offset), Pattern::MAX);
                }
                whole
            }
        };
        ptr::copy_nonoverlapping(at_phase(done), to.add(done), length - done);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn fills_keep_their_phase(offset in 0..70usize, count in 0..1500usize, shift in 0..8, stream: bool) {
            let period = 1usize << shift;
            let length = count / period * period;
            let mut memory = vec![0xff; offset + length + 70];
            let repeated = std::array::from_fn(|index| (index % period) as u8);
            // SAFETY: the vector has room.
            unsafe { fill(memory[offset..].as_mut_ptr(), length, &repeated, period, stream); finish_streaming() };
            for (index, &byte) in memory.iter().enumerate() {
                let filled = (offset..offset + length).contains(&index);
                prop_assert_eq!(byte, if filled { ((index - offset) % period) as u8 } else { 0xff });
            }
        }

        #[test]
        fn streamed_copies_are_exact(offset in 0..70usize, from in prop::collection::vec(any::<u8>(), 0..1500)) {
            let mut memory = vec![0; offset + from.len() + 70];
            // SAFETY: the vector has room.
            unsafe { copy(from.as_ptr(), memory[offset..].as_mut_ptr(), from.len(), true); finish_streaming() };
            prop_assert_eq!(memory, [&vec![0; offset][..], &from, &[0; 70]].concat());
        }
    }
}
