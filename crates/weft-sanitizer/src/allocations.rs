//! The memory that the runtime has allocated, and some that it has freed.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use weft_system::sync::Mutex;

/// Freed memory is held back, so that a stale pointer does not become a valid one. These bound how much.
const QUARANTINE_BYTES: u64 = 1 << 30;
const QUARANTINE_COUNT: usize = 1 << 14;

#[derive(Debug)]
pub(crate) struct Allocation {
    pub range: Range<u64>,
    freed: AtomicBool,
}

impl Allocation {
    pub fn is_freed(&self) -> bool {
        self.freed.load(Relaxed)
    }
}

struct Registry {
    by_start: BTreeMap<u64, Arc<Allocation>>,
    /// What [`snapshot`] last gave, while it still holds.
    snapshot: Option<Snapshot>,
    /// The oldest first, each with what keeps its addresses taken.
    quarantine: VecDeque<(Range<u64>, Box<dyn Send>)>,
    quarantined_bytes: u64,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    by_start: BTreeMap::new(),
    snapshot: None,
    quarantine: VecDeque::new(),
    quarantined_bytes: 0,
});

/// Notes a new allocation, which must end with [`retire`].
pub fn register(start: usize, size: usize) {
    let range = start as u64..(start + size) as u64;
    let mut registry = REGISTRY.lock();
    registry.by_start.insert(range.start, Arc::new(Allocation { range, freed: AtomicBool::new(false) }));
    registry.snapshot = None;
}

/// Marks an allocation as freed. `owner`, whose drop really frees it, is kept for a while.
pub fn retire(start: usize, owner: Box<dyn Send>) {
    let mut expired = Vec::new();
    let mut registry = REGISTRY.lock();
    let Some(allocation) = registry.by_start.get(&(start as u64)).cloned() else { return };
    allocation.freed.store(true, Relaxed);
    // The newest always stays, whatever its size.
    while (registry.quarantined_bytes > QUARANTINE_BYTES || registry.quarantine.len() >= QUARANTINE_COUNT)
        && let Some((range, owner)) = registry.quarantine.pop_front()
    {
        registry.quarantined_bytes -= range.end - range.start;
        registry.by_start.remove(&range.start);
        registry.snapshot = None;
        expired.push(owner);
    }
    registry.quarantined_bytes += allocation.range.end - allocation.range.start;
    registry.quarantine.push_back((allocation.range.clone(), owner));
}

/// The allocations of one moment, by address. Whether each is freed stays current.
#[derive(Clone)]
pub(crate) struct Snapshot(Arc<[Arc<Allocation>]>);

pub(crate) fn snapshot() -> Snapshot {
    let Registry { by_start, snapshot, .. } = &mut *REGISTRY.lock();
    snapshot.get_or_insert_with(|| Snapshot(by_start.values().cloned().collect())).clone()
}

impl Snapshot {
    /// The allocation that `address` points into, or just past.
    pub fn find(&self, address: u64) -> Option<&Arc<Allocation>> {
        let after = self.0.partition_point(|allocation| allocation.range.start <= address);
        self.0[..after].last().filter(|allocation| address <= allocation.range.end)
    }
}
