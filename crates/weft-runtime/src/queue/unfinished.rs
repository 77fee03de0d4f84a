//! The commands of a queue that have not ended, in the order of their submission.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::Event;

/// Every operation takes constant or logarithmic time on average, in whatever order commands end.
#[derive(Default)]
pub struct Unfinished {
    /// By sequence number. A command that ends before earlier ones leaves a hole for a while.
    entries: VecDeque<(u64, Option<Arc<Event>>)>,
    holes: usize,
}

impl Unfinished {
    pub fn count(&self) -> usize {
        self.entries.len() - self.holes
    }

    pub fn push(&mut self, event: Arc<Event>) {
        self.entries.push_back((event.sequence(), Some(event)));
    }

    /// The index of the first entry from `sequence` on. An in-order queue only ever asks for one of the ends.
    fn position(&self, sequence: u64) -> usize {
        match (self.entries.front(), self.entries.back()) {
            (Some(&(first, _)), _) if sequence <= first => 0,
            (_, Some(&(last, _))) if sequence >= last => self.entries.len() - usize::from(sequence == last),
            _ => self.entries.partition_point(|&(number, _)| number < sequence),
        }
    }

    pub fn get(&self, sequence: u64) -> Option<&Arc<Event>> {
        self.entries.get(self.position(sequence)).filter(|&&(number, _)| number == sequence)?.1.as_ref()
    }

    pub fn since(&self, sequence: u64) -> impl Iterator<Item = &Arc<Event>> {
        self.entries.range(self.position(sequence)..).filter_map(|(_, event)| event.as_ref())
    }

    pub fn last_before(&self, sequence: u64) -> Option<&Arc<Event>> {
        self.entries.range(..self.position(sequence)).rev().find_map(|(_, event)| event.as_ref())
    }

    pub fn remove(&mut self, sequence: u64) {
        let index = self.position(sequence);
        if index == 0 {
            self.entries.pop_front();
        } else {
            self.entries[index].1 = None;
            self.holes += 1;
        }
        if self.holes > self.count() {
            self.entries.retain(|(_, event)| event.is_some());
            self.holes = 0;
        }
    }
}
