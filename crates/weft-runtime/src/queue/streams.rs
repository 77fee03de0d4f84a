//! The streams behind a host queue: one, or several among which an out-of-order queue shares its commands.

use std::sync::OnceLock;

use super::Queue;
use crate::device::Stream;
use crate::sync::atomic::{AtomicU64, Ordering};

/// Enough to overlap a copy in each direction with two kernels.
const MOST_STREAMS: usize = 4;

/// All but the first are made when they are first needed. A device without streams has none.
#[derive(Default)]
pub(super) struct Streams([Slot; MOST_STREAMS]);

#[derive(Default)]
struct Slot {
    stream: OnceLock<Box<dyn Stream>>,
    /// The sequence number of the last command that an out-of-order queue put here.
    last: AtomicU64,
}

impl Streams {
    pub fn new(first: Option<Box<dyn Stream>>) -> Self {
        let mut streams = Self::default();
        streams.0[0].stream = first.map_or_else(OnceLock::new, OnceLock::from);
        streams
    }

    pub fn iter(&self) -> impl Iterator<Item = &dyn Stream> {
        self.0.iter().map_while(|slot| Some(&**slot.stream.get()?))
    }
}

impl Queue {
    pub(crate) fn stream(&self, index: usize) -> Option<&dyn Stream> {
        self.streams.0[index].stream.get().map(|stream| &**stream)
    }

    pub(crate) fn has_streams(&self) -> bool {
        self.stream(0).is_some()
    }

    /// The stream for command number `sequence`. `predecessors` are the stream and the number of each unfinished
    /// command of this queue that it waits for.
    pub(crate) fn choose_stream(&self, sequence: u64, mut predecessors: impl Iterator<Item = (usize, u64)>) -> usize {
        if self.is_in_order() {
            return 0;
        }
        let slots = &self.streams.0;
        let last = |index: usize| slots[index].last.load(Ordering::Relaxed);
        // Right behind a predecessor, a command waits for nothing more than it must.
        let behind = predecessors.find(|&(index, earlier)| last(index) == earlier).map(|(index, _)| index);
        let index = behind
            .or_else(|| self.streams.iter().position(Stream::is_idle))
            .or_else(|| self.add_stream())
            .or_else(|| (0..self.streams.iter().count()).min_by_key(|&index| last(index)))
            .unwrap_or(0);
        slots[index].last.store(sequence, Ordering::Relaxed);
        index
    }

    /// `None` at the limit, or if the device refuses: the queue then does with the streams that it has.
    fn add_stream(&self) -> Option<usize> {
        let index = self.streams.iter().count();
        let slot = self.streams.0.get(index)?;
        // Of two threads that come here at once, both use the first one's.
        let _ = slot.stream.set(self.device.backend().create_stream().ok()??);
        Some(index)
    }
}
