//! When two accesses of one place race.
//!
//! Nothing orders two groups of a launch, and within a group only a barrier that fences the memory in question does.
//! So an access is described by its group, its work-item and its *epoch*: the number of such barriers before it.
//! Atomics and sub-group barriers order accesses too; the checker excuses whatever those may have ordered.

use std::num::NonZeroU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use weft_abi::target::CPU_MAX_GROUP_SIZE;

use crate::shadow::Cell;

/// An access in one word. From the low end: a set bit, two flags, the site, the work-item, the group and the epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record(NonZeroU64);

const ATOMIC: u64 = 2;
const WRITES: u64 = 4;
const SITE_SHIFT: u32 = 3;
const SITE_BITS: u32 = 14;
const ITEM_SHIFT: u32 = SITE_SHIFT + SITE_BITS;
const GROUP_SHIFT: u32 = ITEM_SHIFT + CPU_MAX_GROUP_SIZE.ilog2();
/// Stands for this site and all later ones.
const LATE_SITE: u32 = (1 << SITE_BITS) - 1;

impl Record {
    fn field(self, shift: u32, end: u32) -> u64 {
        self.0.get() >> shift & ((1 << (end - shift)) - 1)
    }

    pub fn site(self) -> Option<u32> {
        Some(self.field(SITE_SHIFT, ITEM_SHIFT) as u32).filter(|&site| site != LATE_SITE)
    }

    pub fn item(self) -> u32 {
        self.field(ITEM_SHIFT, GROUP_SHIFT) as u32
    }

    pub fn writes(self) -> bool {
        self.0.get() & WRITES != 0
    }

    fn is_atomic(self) -> bool {
        self.0.get() & ATOMIC != 0
    }
}

/// A group and one of its epochs, as the upper bits of a record.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    bits: u64,
    /// The epoch has the bits that the launch's groups leave.
    epoch_shift: u32,
    /// Whether each group has the memory to itself.
    is_local: bool,
}

impl Moment {
    pub fn start(group: u64, groups: u64, is_local: bool) -> Self {
        let epoch_shift = (GROUP_SHIFT + u64::BITS - groups.leading_zeros()).min(63);
        Self { bits: group << GROUP_SHIFT & ((1 << epoch_shift) - 1), epoch_shift, is_local }
    }

    /// The last epoch stands for all later ones, so nothing within a group counts as a race there.
    pub fn pass_barrier(&mut self) {
        self.bits = self.bits.checked_add(1 << self.epoch_shift).unwrap_or(self.bits);
    }

    #[inline]
    pub fn record(self, item: u32, site: u32, writes: bool, is_atomic: bool) -> Record {
        let flags = if writes { WRITES } else { 0 } | if is_atomic { ATOMIC } else { 0 };
        let place = u64::from(item) << ITEM_SHIFT | u64::from(site.min(LATE_SITE)) << SITE_SHIFT;
        Record(NonZeroU64::MIN | flags | place | self.bits)
    }

    pub fn group_of(self, record: Record) -> u64 {
        record.field(GROUP_SHIFT, self.epoch_shift)
    }

    pub fn is_in_group(self, record: Record) -> bool {
        (record.0.get() ^ self.bits) << (64 - self.epoch_shift) >> (64 - self.epoch_shift + GROUP_SHIFT) == 0
    }

    /// Whether no barrier orders `earlier` before this moment.
    #[inline]
    fn is_beside(self, earlier: Record) -> bool {
        if (earlier.0.get() ^ self.bits) >> GROUP_SHIFT == 0 {
            self.bits.checked_add(1 << self.epoch_shift).is_some()
        } else {
            !self.is_local && !self.is_in_group(earlier)
        }
    }

    #[inline]
    fn rival(self, earlier: u64, now: Record) -> Option<Record> {
        let is_own = |earlier: Record| (earlier.0.get() ^ now.0.get()) >> ITEM_SHIFT == 0;
        let earlier = Record(NonZeroU64::new(earlier)?);
        (self.is_beside(earlier) && !is_own(earlier) && !(earlier.is_atomic() && now.is_atomic())).then_some(earlier)
    }

    /// Notes a read, and returns the write that it races with.
    #[inline]
    pub fn read(self, cell: &Cell, now: Record) -> Option<Record> {
        // Of reads that nothing orders the first is kept: a later write races with it, or is by the same work-item.
        let kept = NonZeroU64::new(cell.read.load(Relaxed)).map(Record);
        if !kept.is_some_and(|kept| self.is_beside(kept) && (!kept.is_atomic() || now.is_atomic())) {
            cell.read.store(now.0.get(), Relaxed);
        }
        self.rival(cell.write.load(Relaxed), now)
    }

    /// The read and the write that a write would race with.
    #[inline]
    pub fn rivals_of_write(self, cell: &Cell, now: Record) -> [Option<Record>; 2] {
        [self.rival(cell.read.load(Relaxed), now), self.rival(cell.write.load(Acquire), now)]
    }

    /// Notes a write that has taken place.
    #[inline]
    pub fn write(cell: &Cell, now: Record) {
        cell.write.store(now.0.get(), Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written_at(moment: Moment, item: u32, is_atomic: bool) -> Cell {
        let cell = Cell::default();
        Moment::write(&cell, moment.record(item, 5, true, is_atomic));
        cell
    }

    fn races(cell: &Cell, moment: Moment, item: u32, is_atomic: bool) -> bool {
        moment.read(cell, moment.record(item, 6, false, is_atomic)).is_some()
    }

    #[test]
    fn a_barrier_orders_its_own_group_only() {
        let mut moment = Moment::start(3, 10, false);
        let cell = written_at(moment, 4095, false);
        assert!(races(&cell, moment, 2, false) && !races(&cell, moment, 4095, false));
        moment.pass_barrier();
        assert!(!races(&cell, moment, 2, false));
        assert!(races(&cell, Moment::start(4, 10, false), 4095, false));
        assert!(!races(&cell, Moment::start(4, 10, true), 2, false));
    }

    #[test]
    fn atomics_race_only_with_plain_accesses() {
        let moment = Moment::start(0, 1, false);
        let cell = written_at(moment, 0, true);
        assert!(!races(&cell, moment, 1, true) && races(&cell, moment, 1, false));
    }

    #[test]
    fn running_out_of_epochs_makes_no_race() {
        let mut moment = Moment::start(1, 1 << 32, false);
        for _ in 0..20 {
            let cell = written_at(moment, 0, false);
            moment.pass_barrier();
            assert!(!races(&cell, moment, 1, false));
        }
    }

    #[test]
    fn a_record_gives_its_fields_back() {
        let mut moment = Moment::start(999, 1000, false);
        moment.pass_barrier();
        let record = moment.record(77, 12, true, false);
        assert_eq!((moment.group_of(record), record.item(), record.site()), (999, 77, Some(12)));
        assert_eq!(moment.record(0, 1 << 20, false, false).site(), None);
    }
}
