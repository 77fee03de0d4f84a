//! The order that releases and acquires give to accesses, as in a lock or a flag.
//!
//! Exact vector clocks would take the square of the work-items. Here each release gets a serial number, and what a
//! work-item has acquired is the highest number and a hashed set of the atomics that it came through. An access is
//! ordered before it if its own work-item released afterwards, no later than that number and through one of those
//! atomics. Every approximation can only order more, and so hide a race but not invent one.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use weft_abi::sanitizer::{Site, Space};
use weft_system::sync::Mutex;

use crate::race::{Agent, Clock, Record, Time};

/// Atomics in global memory share this many entries, and those in one group's local memory this many.
const GLOBAL_ENTRIES: usize = 1 << 12;
const LOCAL_ENTRIES: usize = 16;
/// The most work-items of a launch whose releases are kept. After that, any acquire orders everything.
const MAX_RELEASERS: usize = 1 << 21;

/// The releases that a work-item has heard of, or that an atomic tells of.
#[derive(Clone, Copy, Default)]
struct Knowledge {
    /// Zero for none.
    serial: u64,
    /// The union of their [`Location::bit`]s.
    locations: u64,
}

impl Knowledge {
    fn add(&mut self, other: Self) {
        *self = Self { serial: self.serial.max(other.serial), locations: self.locations | other.locations };
    }
}

/// An atomic variable, as the index of its entry.
#[derive(Clone, Copy)]
enum Location {
    Local(usize),
    Global(usize),
}

impl Location {
    fn of(address: u64, space: Space) -> Self {
        // Variables that are neighbours, or a power of two apart, get different entries and bits.
        let word = (address / 4) as usize;
        match space {
            Space::Local => Self::Local(word % (LOCAL_ENTRIES - 3)),
            _ => Self::Global(word % (GLOBAL_ENTRIES - 3)),
        }
    }

    fn bit(self) -> u64 {
        match self {
            Self::Local(index) => 1 << index,
            Self::Global(index) => 1 << (LOCAL_ENTRIES + index % (u64::BITS as usize - LOCAL_ENTRIES - 1)),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Release {
    /// It publishes the plain accesses before this time.
    plain_before: Time,
    /// And the atomic ones before this, so that the last to count may reset the counter.
    atomic_before: Time,
    through: Knowledge,
}

impl Release {
    fn orders(&self, is_atomic: bool, time: Time, known: Knowledge) -> bool {
        time < if is_atomic { self.atomic_before } else { self.plain_before }
            && self.through.serial <= known.serial
            && self.through.locations & known.locations != 0
    }
}

/// The latest release, and one that orders all that any earlier release does.
#[derive(Default)]
struct Releases([Option<Release>; 2]);

impl Releases {
    fn push(&mut self, release: Release) {
        let [latest, earlier] = &mut self.0;
        if let Some(previous) = latest.replace(release) {
            let merged = earlier.get_or_insert(previous);
            merged.plain_before = merged.plain_before.max(previous.plain_before);
            merged.atomic_before = merged.atomic_before.max(previous.atomic_before);
            merged.through.locations |= previous.through.locations;
        }
    }
}

/// One group's releases: by the work-item whose accesses they publish, or with `None` of the whole group's.
type Log = Mutex<HashMap<Option<u32>, Releases>>;

/// What the groups of one launch tell each other.
pub struct Handoffs {
    serial: AtomicU64,
    /// The two fields of a [`Knowledge`], for each [`Location::Global`].
    entries: Vec<[AtomicU64; 2]>,
    logs: Mutex<HashMap<u64, Arc<Log>>>,
    releasers: AtomicUsize,
}

impl Handoffs {
    pub fn new() -> Self {
        let entries = (0..GLOBAL_ENTRIES).map(|_| Default::default()).collect();
        Self { serial: AtomicU64::new(0), entries, logs: Mutex::default(), releasers: AtomicUsize::new(0) }
    }

    fn is_full(&self) -> bool {
        self.releasers.load(SeqCst) >= MAX_RELEASERS
    }
}

#[derive(Clone, Copy, Default)]
struct Item {
    known: Knowledge,
    /// An atomic that it has read. Its hook comes before the read, so the entry is looked at in the next hook.
    acquiring: Option<Location>,
    /// A time after all the accesses before its latest fence; zero before the first.
    fenced_before: Time,
}

/// One group's part in the [`Handoffs`].
pub struct GroupHandoffs<'a> {
    launch: &'a Handoffs,
    number: u64,
    items: Vec<Item>,
    local_entries: [Knowledge; LOCAL_ENTRIES],
    log: Option<Arc<Log>>,
    /// A time after all the accesses before the latest barrier, whatever it fenced.
    barrier: Time,
    has_fenced: bool,
}

impl<'a> GroupHandoffs<'a> {
    pub fn new(launch: &'a Handoffs, number: u64, size: usize) -> Self {
        let (items, local_entries) = (vec![Item::default(); size], Default::default());
        Self { launch, number, items, local_entries, log: None, barrier: 0, has_fenced: false }
    }

    pub fn fence(&mut self, item: u32, clock: &mut Clock) {
        self.items[item as usize].fenced_before = clock.tick();
        self.has_fenced = true;
    }

    pub fn has_fenced(&self, item: u32) -> bool {
        self.items[item as usize].fenced_before != 0
    }

    /// Follows the record of an atomic access. With `for_sub_group`, the work-item may speak for others as it releases.
    pub fn atomic(&mut self, item: u32, site: &Site, at: (u64, Space), for_sub_group: bool, clock: &mut Clock) {
        let location = Location::of(at.0, at.1);
        self.settle(item);
        if site.writes && (site.releases || self.has_fenced) {
            let now = clock.tick();
            let own = if site.releases { now } else { self.items[item as usize].fenced_before };
            let others = if for_sub_group { now } else { self.barrier };
            self.release(item, location, [(Some(item), own, now), (None, others, others)]);
        }
        self.items[item as usize].acquiring = Some(location).filter(|_| site.acquires);
    }

    /// Each of `published` says whose accesses, and before which times the plain and the atomic ones.
    fn release(&mut self, item: u32, location: Location, published: [(Option<u32>, Time, Time); 2]) {
        let through = Knowledge { serial: self.launch.serial.fetch_add(1, SeqCst) + 1, locations: location.bit() };
        if !self.launch.is_full() {
            let new_log = || self.launch.logs.lock().entry(self.number).or_default().clone();
            let mut log = self.log.get_or_insert_with(new_log).lock();
            let count = log.len();
            for (whose, plain_before, atomic_before) in published {
                log.entry(whose).or_default().push(Release { plain_before, atomic_before, through });
            }
            self.launch.releasers.fetch_add(log.len() - count, SeqCst);
        }
        let mut told = self.items[item as usize].known;
        told.add(through);
        match location {
            Location::Local(index) => self.local_entries[index].add(told),
            Location::Global(index) => {
                let [serial, locations] = &self.launch.entries[index];
                serial.fetch_max(told.serial, SeqCst);
                if locations.load(Relaxed) & told.locations != told.locations {
                    locations.fetch_or(told.locations, SeqCst);
                }
            }
        }
    }

    /// Completes the work-item's acquire, if one is open.
    #[inline]
    pub fn settle(&mut self, item: u32) {
        let item = &mut self.items[item as usize];
        match item.acquiring.take() {
            None => {}
            Some(Location::Local(index)) => item.known.add(self.local_entries[index]),
            Some(Location::Global(index)) => {
                let [serial, locations] = self.launch.entries[index].each_ref().map(|field| field.load(SeqCst));
                item.known.add(Knowledge { serial, locations });
            }
        }
    }

    /// Each of `items` learns what any of them knows.
    pub fn meet(&mut self, items: Range<u32>) {
        let (items, mut known) = (items.start..items.end.min(self.items.len() as u32), Knowledge::default());
        for item in items.clone() {
            self.settle(item);
            known.add(self.items[item as usize].known);
        }
        items.for_each(|item| self.items[item as usize].known = known);
    }

    pub fn pass_barrier(&mut self, time: Time) {
        self.barrier = time;
        self.meet(0..u32::MAX);
    }

    /// Whether releases and acquires may order `earlier` before what `item` does now.
    pub fn orders(&self, earlier: Record, item: u32, clock: &Clock) -> bool {
        let known = self.items[item as usize].known;
        if known.serial == 0 {
            return false;
        }
        let log = self.launch.logs.lock().get(&clock.group_of(earlier)).cloned();
        let is_published = |whose| {
            let log = log.as_ref()?.lock();
            let mut releases = log.get(&whose)?.0.iter().flatten();
            Some(releases.any(|release| release.orders(earlier.is_atomic(), clock.time_of(earlier), known)))
        };
        let by_own_item = matches!(earlier.agent(), Agent::Item(own) if is_published(Some(own)) == Some(true));
        by_own_item || is_published(None) == Some(true) || self.launch.is_full()
    }
}
