//! The times of complete events, in the card's memory: a kernel that asks for them must get them at once.

use std::sync::Arc;

use weft_runtime::Result;
use weft_runtime::program::DeviceBlock;

use crate::memory::{GpuMemory, Scratch};
use crate::queue::GpuStream;

/// The times of later events are written when the kernel that asked has ended.
const MOST_EVENTS: u64 = 1 << 24;

#[derive(Default)]
pub struct Times {
    by_event: Vec<[u64; 2]>,
    on_card: Option<Scratch>,
}

impl Times {
    /// Adds events while no kernel runs, and gives the table's address and length.
    pub fn publish(
        &mut self,
        new: impl Iterator<Item = (u64, [u64; 2])>,
        memory: &Arc<GpuMemory>,
        queue: &GpuStream,
    ) -> Result<(u64, u64)> {
        let mut first_changed = self.by_event.len();
        for (event, times) in new.filter(|(event, _)| (1..=MOST_EVENTS).contains(event)) {
            let index = event as usize - 1;
            self.by_event.resize(self.by_event.len().max(index + 1), [0; 2]);
            self.by_event[index] = times;
            first_changed = first_changed.min(index);
        }
        if first_changed < self.by_event.len() {
            let size = size_of_val(&self.by_event[..]);
            let table = match self.on_card.take().filter(|table| table.size() >= size) {
                Some(table) => self.on_card.insert(table),
                None => {
                    first_changed = 0;
                    self.on_card.insert(Scratch::new(memory, size.next_power_of_two().max(1 << 16))?)
                }
            };
            let (unchanged, changed) = self.by_event.split_at(first_changed);
            // SAFETY: the table has room for all the events, and outlives the next wave.
            unsafe { queue.write(table.address() + size_of_val(unchanged) as u64, changed)? };
        }
        Ok((self.on_card.as_ref().map_or(0, Scratch::address), self.by_event.len() as u64))
    }
}
