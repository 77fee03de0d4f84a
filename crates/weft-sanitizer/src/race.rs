//! Records of accesses, and the order that barriers give them.
//!
//! Within a group, only a barrier that fences the memory in question orders everything. So an access is described by
//! its group, its work-item and the group's *time*, which moves on at each barrier and each release. What barriers
//! leave unordered may still be ordered by [`crate::handoff`].

use std::num::NonZeroU64;

use weft_abi::sanitizer::Space;
use weft_abi::target::CPU_MAX_GROUP_SIZE;

/// An access in one word. From the low end: a set bit, three flags, the site, the agent, the group and the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record(NonZeroU64);

/// Who makes an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    /// By its linear local id.
    Item(u32),
    /// The asynchronous copies of one event, which is below [`AGENTS`].
    Copy(u32),
}

pub const AGENTS: u32 = CPU_MAX_GROUP_SIZE;

const ATOMIC: u64 = 2;
const WRITES: u64 = 4;
const BY_COPY: u64 = 8;
const SITE_SHIFT: u32 = 4;
const SITE_BITS: u32 = 14;
const AGENT_SHIFT: u32 = SITE_SHIFT + SITE_BITS;
const GROUP_SHIFT: u32 = AGENT_SHIFT + AGENTS.ilog2();
/// Stands for this site and all later ones.
const LATE_SITE: u32 = (1 << SITE_BITS) - 1;

impl Record {
    /// `None` for zero.
    pub fn from_bits(bits: u64) -> Option<Self> {
        NonZeroU64::new(bits).map(Self)
    }

    pub fn bits(self) -> u64 {
        self.0.get()
    }

    fn field(self, shift: u32, end: u32) -> u64 {
        self.bits() >> shift & ((1 << (end - shift)) - 1)
    }

    pub fn site(self) -> Option<u32> {
        Some(self.field(SITE_SHIFT, AGENT_SHIFT) as u32).filter(|&site| site != LATE_SITE)
    }

    pub fn agent(self) -> Agent {
        let number = self.field(AGENT_SHIFT, GROUP_SHIFT) as u32;
        if self.is_by_copy() { Agent::Copy(number) } else { Agent::Item(number) }
    }

    pub fn is_by_copy(self) -> bool {
        self.bits() & BY_COPY != 0
    }

    pub fn writes(self) -> bool {
        self.bits() & WRITES != 0
    }

    pub fn is_atomic(self) -> bool {
        self.bits() & ATOMIC != 0
    }
}

/// Counts a group's barriers and releases.
pub type Time = u64;

/// One group's time.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// The group and the time, as the upper bits of a record.
    bits: u64,
    /// The time has the bits that the launch's groups leave.
    time_shift: u32,
    /// Barriers have ordered all the accesses of local memory, and of global memory, before these times.
    ordered_before: [Time; 2],
}

impl Clock {
    pub fn start(group: u64, groups: u64) -> Self {
        let time_shift = (GROUP_SHIFT + u64::BITS - groups.leading_zeros()).min(63);
        Self { bits: group << GROUP_SHIFT & ((1 << time_shift) - 1), time_shift, ordered_before: [0; 2] }
    }

    pub fn now(&self) -> Time {
        self.bits >> self.time_shift
    }

    /// Moves on, and returns a time that is later than every access so far.
    ///
    /// Once the bits have run out that is later than all accesses to come too, which then count as ordered.
    pub fn tick(&mut self) -> Time {
        let Some(bits) = self.bits.checked_add(1 << self.time_shift) else { return Time::MAX };
        self.bits = bits;
        self.now()
    }

    /// Orders the accesses of `space` before `time`.
    pub fn order(&mut self, space: Space, time: Time) {
        self.ordered_before[usize::from(space != Space::Local)] = time;
    }

    #[inline]
    pub fn record(&self, agent: Agent, site: u32, writes: bool, is_atomic: bool) -> Record {
        let agent = match agent {
            Agent::Item(item) => u64::from(item) << AGENT_SHIFT,
            Agent::Copy(event) => u64::from(event) << AGENT_SHIFT | BY_COPY,
        };
        let flags = if writes { WRITES } else { 0 } | if is_atomic { ATOMIC } else { 0 };
        Record(NonZeroU64::MIN | flags | agent | u64::from(site.min(LATE_SITE)) << SITE_SHIFT | self.bits)
    }

    pub fn group_of(&self, record: Record) -> u64 {
        record.field(GROUP_SHIFT, self.time_shift)
    }

    pub fn time_of(&self, record: Record) -> Time {
        record.bits() >> self.time_shift
    }

    #[inline]
    pub fn is_in_group(&self, record: Record) -> bool {
        (record.bits() ^ self.bits) << (64 - self.time_shift) >> (64 - self.time_shift + GROUP_SHIFT) == 0
    }

    /// Whether no barrier orders `earlier`, an access of `space`, before this moment.
    #[inline]
    pub fn is_concurrent(&self, earlier: Record, space: Space) -> bool {
        if self.is_in_group(earlier) {
            self.time_of(earlier) >= self.ordered_before[usize::from(space != Space::Local)]
        } else {
            // Each group has local memory to itself.
            space != Space::Local
        }
    }

    /// Whether `earlier` was made by the work-item that makes `now`.
    #[inline]
    pub fn is_same_item(&self, earlier: Record, now: Record) -> bool {
        self.is_in_group(earlier) && earlier.agent() == now.agent() && !now.is_by_copy()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pass_barrier(clock: &mut Clock, space: Space) {
        let time = clock.tick();
        clock.order(space, time);
    }

    #[test]
    fn a_barrier_orders_its_own_group_and_space_only() {
        let mut clock = Clock::start(3, 10);
        let write = clock.record(Agent::Item(4095), 5, true, false);
        clock.tick();
        pass_barrier(&mut clock, Space::Local);
        assert!(clock.is_concurrent(write, Space::Global) && !clock.is_concurrent(write, Space::Local));
        pass_barrier(&mut clock, Space::Global);
        assert!(!clock.is_concurrent(write, Space::Global));
        let other = Clock::start(4, 10);
        assert!(other.is_concurrent(write, Space::Global) && !other.is_concurrent(write, Space::Local));
    }

    #[test]
    fn running_out_of_time_makes_no_race() {
        let mut clock = Clock::start(1, 1 << 32);
        for _ in 0..20 {
            let write = clock.record(Agent::Item(0), 5, true, false);
            pass_barrier(&mut clock, Space::Global);
            assert!(!clock.is_concurrent(write, Space::Global));
        }
    }

    #[test]
    fn a_record_gives_its_fields_back() {
        let mut clock = Clock::start(999, 1000);
        clock.tick();
        for agent in [Agent::Item(77), Agent::Copy(AGENTS - 1)] {
            let record = clock.record(agent, 12, true, false);
            assert_eq!((clock.group_of(record), clock.time_of(record)), (999, 1));
            assert_eq!((record.agent(), record.site()), (agent, Some(12)));
        }
        assert_eq!(clock.record(Agent::Item(0), 1 << 20, false, false).site(), None);
    }
}
