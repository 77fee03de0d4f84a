//! Small copies to the card outside any queue: the contents of new objects, and images' descriptors.
//!
//! Nobody waits for one on the host. That would cost a round trip for each object, and a whole time slice where
//! processes share the card. Each stream waits for them on the card before its next work instead.

use std::sync::atomic::{AtomicU64, Ordering};

use weft_runtime::sync::BlockingMutex;

use crate::driver::{Context, Current, Marker, Outcome, Stream, check_not_forked};
use crate::wait;

/// The driver puts this many bytes of pageable memory straight into its command buffer.
pub const INLINE_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Uploads {
    /// How many there have been. It changes only under the lock.
    count: AtomicU64,
    line: BlockingMutex<Option<Line>>,
}

struct Line {
    context: Context,
    stream: Stream,
    marker: Marker,
    /// How many are known to have arrived.
    arrived: u64,
}

impl Uploads {
    pub fn count(&self) -> u64 {
        self.count.load(Ordering::Acquire)
    }

    /// # Safety
    /// `from` must be `size` bytes of pageable memory, at most [`INLINE_BYTES`]. `to` must have as many on the card,
    /// and go back to the driver only after [`Self::wait`].
    pub unsafe fn add(&self, current: &Current, to: u64, from: u64, size: usize) -> Outcome {
        let mut line = self.line.lock();
        let line = match &mut *line {
            Some(line) => line,
            none => {
                let (stream, marker) = (Stream::new(current)?, Marker::for_ordering(current)?);
                none.insert(Line { context: **current, stream, marker, arrived: 0 })
            }
        };
        // SAFETY: the caller's promise; the driver has taken the bytes when this returns.
        unsafe { line.stream.copy(current, to, from, size)? };
        self.count.fetch_add(1, Ordering::Release);
        Ok(())
    }

    /// Keeps the later work of `stream` behind all uploads so far.
    pub fn precede(&self, current: &Current, stream: &Stream) -> Outcome {
        let line = self.line.lock();
        let Some(line) = line.as_ref().filter(|line| line.arrived < self.count()) else { return Ok(()) };
        line.stream.record(current, &line.marker)?;
        stream.wait_for(current, &line.marker)
    }

    /// Blocks until all uploads so far have arrived.
    pub fn wait(&self) -> Outcome {
        // A forked child may release objects, and the lock's holder did not come along.
        check_not_forked()?;
        let mut line = self.line.lock();
        let Some(line) = line.as_mut().filter(|line| line.arrived < self.count()) else { return Ok(()) };
        wait::until_idle(&line.context.enter()?, &line.stream)?;
        line.arrived = self.count();
        Ok(())
    }
}
