//! Puts the runtime's transfers on a stream.
//!
//! Those that touch pageable memory cannot run behind the host's back, so they wait for the stream and are done when
//! they return.

use weft_runtime::Result;
use weft_runtime::device::Stream as _;
use weft_runtime::memory::{DeviceMemory, Place, Rect, Space, Transfer};
use weft_runtime::pool::Team;

use super::GpuMemory;
use crate::driver::{Current, Outcome, Side, Stream};
use crate::queue::GpuStream;

/// The driver puts this many bytes from the host straight into its command buffer.
const INLINE_BYTES: usize = 64 << 10;
/// The widest pitch of a copy of a box.
const MAX_PITCH: usize = i32::MAX as usize;

/// Whether a copy from this pageable memory returns without waiting for the stream.
pub fn is_taken_at_once(source: Rect) -> bool {
    source.is_contiguous() && source.volume() <= INLINE_BYTES
}

fn is_row(rect: Rect) -> bool {
    rect.size[1..] == [1, 1]
}

impl GpuMemory {
    /// # Safety
    /// The transfer's addresses must stay valid until the stream has passed it.
    pub(super) unsafe fn transfer(&self, transfer: &Transfer, queue: &GpuStream, team: Team) -> Result<()> {
        let is_pageable = |place: &Place| match place.space {
            Space::Host => self.connection.context()?.enter()?.is_pageable(place.rect.start as u64),
            Space::Device | Space::Shared => Ok(false),
        };
        let on_host = || {
            queue.synchronize()?;
            // SAFETY: the caller's promise; the host reaches all but `Space::Device`.
            unsafe { transfer.run_on_host(team) };
            Ok(())
        };
        match transfer {
            Transfer::Prefetch { range, to_host } => {
                // Only a hint, which the driver refuses for memory that it does not manage.
                let _ =
                    queue.issue(|current, stream| stream.prefetch(current, range.start as u64, range.len(), *to_host));
                Ok(())
            }
            Transfer::Fill { to, .. } if to.space == Space::Host => on_host(),
            Transfer::Fill { to, pattern } => {
                // SAFETY: the caller's promise; the card reaches the other two spaces.
                Ok(queue.issue(|current, stream| unsafe { self.filler.fill(current, stream, to.rect, pattern) })?)
            }
            Transfer::Copy { from, to } => {
                let pageable = [is_pageable(from)?, is_pageable(to)?];
                let (source, target, size) = (from.rect.start, to.rect.start, to.rect.size[0]);
                let waits = pageable[1] || pageable[0] && !(is_row(from.rect) && is_taken_at_once(from.rect));
                if pageable.contains(&true) && from.space != Space::Device && to.space != Space::Device {
                    return on_host();
                } else if waits {
                    // The driver would wait too, but with a core spinning.
                    queue.synchronize()?;
                }
                // SAFETY: the caller's promise.
                unsafe {
                    match pageable {
                        [true, _] if waits && is_row(to.rect) => self.upload(source as *const u8, target as u64, size),
                        [_, true] if is_row(to.rect) => self.download(source as u64, target as *mut u8, size),
                        _ => {
                            queue.issue(|current, stream| copy(current, stream, [from.rect, to.rect], pageable))?;
                            if waits { queue.synchronize() } else { Ok(()) }
                        }
                    }
                }
            }
        }
    }
}

/// Copies the first box to the second, in as few calls as their pitches allow.
///
/// # Safety
/// Both must stay valid until the stream has passed the copy.
unsafe fn copy(current: &Current, stream: &Stream, boxes: [Rect; 2], pageable: [bool; 2]) -> Outcome {
    let [from, to] = boxes;
    let [width, rows, slices] = to.size;
    if is_row(to) || boxes.iter().any(|rect| !(width..=MAX_PITCH).contains(&rect.row_pitch)) {
        // SAFETY: the caller's promise.
        let copy_row = |row| unsafe { stream.copy(current, to.row(row) as u64, from.row(row) as u64, width) };
        return (0..rows * slices).try_for_each(copy_row);
    }
    let stacks =
        |rect: &Rect| rect.slice_pitch.is_multiple_of(rect.row_pitch) && rect.slice_pitch / rect.row_pitch >= rows;
    let at_once = if boxes.iter().all(stacks) { slices } else { 1 };
    (0..slices).step_by(at_once).try_for_each(|slice| {
        let [from, to] = [0, 1].map(|side| {
            let Rect { start, row_pitch, slice_pitch, .. } = boxes[side];
            let rows = if at_once > 1 { slice_pitch / row_pitch } else { rows };
            Side { address: (start + slice * slice_pitch) as u64, row_pitch, rows, pageable: pageable[side] }
        });
        // SAFETY: the caller's promise.
        unsafe { stream.copy_box(current, to, from, [width, rows, at_once]) }
    })
}
