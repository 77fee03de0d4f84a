//! Which earlier accesses of a place are remembered, and which of them a new one conflicts with.
//!
//! Atomic accesses have cells of their own. They never race with each other, so they would otherwise push out the
//! plain access that they all race with, or be pushed out by their own work-item's.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use weft_abi::sanitizer::Space;

use crate::race::{Clock, Record};

/// Two [`Record`]s, or zeros.
///
/// Of plain accesses they are the last write and one read. Of atomic ones they are the first write that no barrier
/// has ordered, and the latest access of any other work-item.
#[derive(Default)]
pub struct Cell([AtomicU64; 2]);

const WRITE: usize = 0;
const OTHER: usize = 1;

impl Cell {
    #[inline]
    fn get(&self, slot: usize) -> Option<Record> {
        Record::from_bits(self.0[slot].load(Acquire))
    }

    #[inline]
    fn set(&self, slot: usize, record: Record) {
        self.0[slot].store(record.bits(), Release);
    }

    /// The accesses that would race with `now` if nothing ordered them.
    #[inline]
    pub fn conflicts(&self, now: Record) -> [Option<Record>; 2] {
        [self.get(OTHER).filter(|earlier| now.writes() || earlier.writes()), self.get(WRITE)]
    }

    /// Notes an access. A plain write must have taken place.
    #[inline]
    pub fn note(&self, now: Record, clock: &Clock, space: Space) {
        let concurrent = |slot| self.get(slot).filter(|&kept| clock.is_concurrent(kept, space));
        match (now.is_atomic(), now.writes()) {
            (false, true) => self.set(WRITE, now),
            // Of concurrent reads the first is kept: a later write races with it, or is by the same work-item. A
            // copy's read races with that work-item's too.
            (false, false) if concurrent(OTHER).is_some() && !now.is_by_copy() => {}
            (false, false) => self.set(OTHER, now),
            (true, writes) => match concurrent(WRITE) {
                None if writes => self.set(WRITE, now),
                Some(first) if clock.is_same_item(first, now) => {}
                _ => self.set(OTHER, now),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::race::Agent;

    #[test]
    fn whoever_stores_meets_an_atomic_of_another_item() {
        let (clock, atomics) = (Clock::start(0, 1), Cell::default());
        for item in [0, 1, 2, 0] {
            atomics.note(clock.record(Agent::Item(item), 5, true, true), &clock, Space::Local);
        }
        for item in 0..3 {
            let store = clock.record(Agent::Item(item), 6, true, false);
            assert!(atomics.conflicts(store).into_iter().flatten().any(|rival| !clock.is_same_item(rival, store)));
        }
    }

    #[test]
    fn reads_do_not_conflict() {
        let (clock, cell) = (Clock::start(0, 1), Cell::default());
        cell.note(clock.record(Agent::Item(0), 5, false, false), &clock, Space::Local);
        assert_eq!(cell.conflicts(clock.record(Agent::Item(1), 5, false, false)), [None; 2]);
    }
}
