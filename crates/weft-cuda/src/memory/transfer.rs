//! Puts the runtime's transfers on a stream.
//!
//! Large ones that touch pageable memory cannot run behind the host's back, so they wait for the stream and are done
//! when they return.

use std::ops::Range;
use std::ptr::copy_nonoverlapping;

use weft_runtime::device::Stream as _;
use weft_runtime::memory::{DeviceMemory, Place, Rect, Space, Transfer};
use weft_runtime::{Execution, Result};

use super::{GpuMemory, bounce};
use crate::driver::{Current, Outcome, Reach, Side, Stream};
use crate::queue::GpuStream;
use crate::uploads::INLINE_BYTES;

/// The widest pitch of a copy of a region.
const MAX_PITCH: usize = i32::MAX as usize;

/// The way that a copy's bytes take. A [`Reach`] is that of the side which is not pageable, or the lesser of the two.
#[derive(Clone, Copy)]
pub(super) enum Route {
    /// The card reaches both sides.
    Direct(Reach),
    /// One short row, from or to pageable memory.
    SmallWrite(Reach),
    SmallRead(Reach),
    /// Any other between pageable memory and the card's own. It holds whether each side is pageable.
    Staged([bool; 2]),
    /// Any other with a pageable side. The host reaches both.
    OnHost,
}

impl Route {
    pub fn waits(self) -> bool {
        matches!(self, Self::Staged(_) | Self::OnHost)
    }

    fn waiting(from: Place, to: Place, pageable: [bool; 2]) -> Self {
        if from.space == Space::Device || to.space == Space::Device { Self::Staged(pageable) } else { Self::OnHost }
    }
}

fn is_row(rect: Rect) -> bool {
    rect.size[1..] == [1, 1]
}

/// Keeps `value` until the command has ended.
fn keep(execution: &Execution, value: impl Send + 'static) {
    execution.then(move || {
        drop(value);
        Ok(())
    });
}

impl GpuMemory {
    pub(super) fn route(&self, from: Place, to: Place) -> Outcome<Route> {
        let reach = |place: Place| match place.space {
            Space::Host => self.connection.context()?.enter()?.reach(place.rect.start as u64),
            Space::Device => Ok(Reach::Kernels),
            // A kernel would make the pages move.
            Space::Shared => Ok(Reach::CopyEngines),
        };
        let is_small = from.rect.is_contiguous() && to.rect.is_contiguous() && to.rect.volume() <= bounce::MOST_BYTES;
        Ok(match (reach(from)?, reach(to)?) {
            (Reach::None, reach) if is_small && to.space != Space::Host => Route::SmallWrite(reach),
            (reach, Reach::None) if is_small && from.space != Space::Host => Route::SmallRead(reach),
            (source, target) => match source.min(target) {
                Reach::None => Route::waiting(from, to, [source, target].map(|reach| reach == Reach::None)),
                reach => Route::Direct(reach),
            },
        })
    }

    /// # Safety
    /// The transfer's addresses must stay valid until the command has ended.
    pub(super) unsafe fn transfer(&self, transfer: &Transfer, execution: &Execution) -> Result<()> {
        let queue = GpuStream::of(execution)?;
        // SAFETY: the caller's promise.
        unsafe {
            match transfer {
                Transfer::Prefetch { range, to_host } => {
                    let (start, size) = (range.start as u64, range.len());
                    // Only a hint, which the driver refuses for memory that it does not manage.
                    let _ = queue.issue(|current, stream| stream.prefetch(current, start, size, *to_host));
                }
                Transfer::Fill { to, .. } if to.space == Space::Host => {
                    self.catch_up(queue, &[*to])?;
                    transfer.run_on_host(execution.device().team());
                }
                Transfer::Fill { to, pattern } => {
                    self.filler.fill(self.connection.context()?, queue, to.rect, pattern)?
                }
                Transfer::Copy { from, to } => self.copy(self.route(*from, *to)?, *from, *to, execution)?,
            }
        }
        Ok(())
    }

    /// Waits for the stream, and until the host's memory at `places` holds what earlier commands read into it.
    fn catch_up(&self, queue: &GpuStream, places: &[Place]) -> Result<()> {
        queue.synchronize()?;
        places
            .iter()
            .filter(|place| place.space == Space::Host)
            .for_each(|place| self.bounces.deliver_early(place.rect));
        Ok(())
    }

    /// # Safety
    /// As for [`Self::transfer`], and `route` must suit the two places.
    unsafe fn copy(&self, route: Route, from: Place, to: Place, execution: &Execution) -> Result<()> {
        let queue = GpuStream::of(execution)?;
        let (source, target, size) = (from.rect.start as u64, to.rect.start as u64, to.rect.size[0]);
        let copy_regions = |pageable| {
            // SAFETY: the caller's promise.
            queue.issue(|current, stream| unsafe { copy_regions(current, stream, [from.rect, to.rect], pageable) })
        };
        let lend = || Outcome::Ok(self.bounces.lend(&self.connection.context()?.enter()?, size));
        if route.waits() {
            // The driver would wait too, but with a core spinning.
            self.catch_up(queue, &[from, to])?;
        }
        // SAFETY: the caller's promise. A bounce buffer has `size` bytes, and is kept until the command has ended.
        unsafe {
            match route {
                Route::Direct(reach) if is_row(to.rect) => self.copy_row(queue, target, source, size, reach)?,
                Route::Direct(_) => copy_regions([false; 2])?,
                Route::SmallWrite(reach) => {
                    // Asked first, since a read may be delivered at any moment.
                    let undelivered = self.bounces.undelivered(from.rect.span());
                    if to.space == Space::Device && size <= INLINE_BYTES {
                        copy_regions([true, false])?;
                    } else if let Some(buffer) = lend()? {
                        let bounce = buffer.address();
                        keep(execution, buffer);
                        copy_nonoverlapping(source as *const u8, bounce as *mut u8, size);
                        self.copy_row(queue, target, bounce, size, reach)?;
                    } else {
                        return self.copy(Route::waiting(from, to, [true, false]), from, to, execution);
                    }
                    for read in undelivered {
                        self.forward(read, from.rect.span(), target, reach, execution)?;
                    }
                }
                Route::SmallRead(reach) => {
                    let Some(buffer) = lend()? else {
                        return self.copy(Route::waiting(from, to, [false, true]), from, to, execution);
                    };
                    self.copy_row(queue, buffer.address(), source, size, reach)?;
                    let delivery = self.bounces.expect(to.rect.span(), buffer);
                    execution.then(move || {
                        delivery.deliver();
                        Ok(())
                    });
                }
                Route::Staged([true, _]) if is_row(to.rect) => self.upload(source as *const u8, target, size)?,
                Route::Staged(_) if is_row(to.rect) => self.download(source, target as *mut u8, size)?,
                Route::Staged(pageable) => {
                    copy_regions(pageable)?;
                    queue.synchronize()?;
                }
                Route::OnHost => Transfer::Copy { from, to }.run_on_host(execution.device().team()),
            }
        }
        Ok(())
    }

    /// Corrects a copy from `source` to `target` with the bytes that an earlier `read` has yet to put in `source`.
    ///
    /// # Safety
    /// `target` must have the size of `source`, and stay valid until the command has ended.
    unsafe fn forward(
        &self,
        read: bounce::Read,
        source: Range<usize>,
        target: u64,
        reach: Reach,
        execution: &Execution,
    ) -> Result<()> {
        let common = source.start.max(read.to.start)..source.end.min(read.to.end);
        let from = read.buffer.address() + (common.start - read.to.start) as u64;
        let to = target + (common.start - source.start) as u64;
        keep(execution, read);
        // SAFETY: the caller's promise, and the common bytes lie within both.
        Ok(unsafe { self.copy_row(GpuStream::of(execution)?, to, from, common.len(), reach) }?)
    }

    /// # Safety
    /// Both ranges must have `reach`, and stay valid until the stream has passed the copy.
    unsafe fn copy_row(&self, queue: &GpuStream, to: u64, from: u64, size: usize, reach: Reach) -> Outcome {
        let launch = if reach == Reach::Kernels { self.copier.launch_for(to, from, size as u64) } else { None };
        // SAFETY: the caller's promise.
        unsafe {
            match launch {
                Some(launch) => queue.launch(launch),
                None => queue.issue(|current, stream| stream.copy(current, to, from, size)),
            }
        }
    }
}

/// Copies the first region to the second, in as few calls as their pitches allow.
///
/// # Safety
/// Both must stay valid until the stream has passed the copy.
unsafe fn copy_regions(current: &Current, stream: &Stream, regions: [Rect; 2], pageable: [bool; 2]) -> Outcome {
    let [from, to] = regions;
    let [width, rows, slices] = to.size;
    if is_row(to) || regions.iter().any(|rect| !(width..=MAX_PITCH).contains(&rect.row_pitch)) {
        // SAFETY: the caller's promise.
        let copy_row = |row| unsafe { stream.copy(current, to.row(row) as u64, from.row(row) as u64, width) };
        return (0..rows * slices).try_for_each(copy_row);
    }
    let stacks =
        |rect: &Rect| rect.slice_pitch.is_multiple_of(rect.row_pitch) && rect.slice_pitch / rect.row_pitch >= rows;
    let at_once = if regions.iter().all(stacks) { slices } else { 1 };
    (0..slices).step_by(at_once).try_for_each(|slice| {
        let [from, to] = [0, 1].map(|side| {
            let Rect { start, row_pitch, slice_pitch, .. } = regions[side];
            let rows = if at_once > 1 { slice_pitch / row_pitch } else { rows };
            Side { address: (start + slice * slice_pitch) as u64, row_pitch, rows, pageable: pageable[side] }
        });
        // SAFETY: the caller's promise.
        unsafe { stream.copy_region(current, to, from, [width, rows, at_once]) }
    })
}
