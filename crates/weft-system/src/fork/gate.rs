//! Makes a `fork` wait until no other thread is in a critical section.
//!
//! A thread marks a slot of its own and then looks at the gate; a fork closes the gate and then looks at the slots.
//! Both are sequentially consistent, so one always sees the other, and threads share no cache line that is written.
//!
//! No wait here is endless. The host's own fork handlers and the dynamic loader take locks in an order that the driver
//! cannot know, and a child that might hang is better than a parent that does.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};
use std::time::{Duration, Instant};

/// How long a fork waits for a critical section, and a thread for a fork.
const PATIENCE: Duration = Duration::from_secs(5);
/// How long the gate stays closed in one attempt to drain the sections: at first, and at most.
const FIRST_ATTEMPT: Duration = Duration::from_millis(2);
const LONGEST_ATTEMPT: Duration = Duration::from_millis(128);
const POLL_PERIOD: Duration = Duration::from_micros(50);

/// The forks that keep the gate closed.
static FORKS: AtomicU32 = AtomicU32::new(0);
/// The head of a list that only grows. A thread that ends leaves its slot to the next.
static SLOTS: AtomicPtr<Slot> = AtomicPtr::new(null_mut());

#[derive(Default)]
#[repr(align(128))]
struct Slot {
    /// The sections that the thread is in. Only that thread writes it.
    depth: AtomicU32,
    /// Whether the thread is the one that forks, and so must not wait at the gate.
    is_forking: AtomicBool,
    is_taken: AtomicBool,
    next: AtomicPtr<Slot>,
}

/// Frees the thread's slot when it ends.
struct SlotOwner;

impl Drop for SlotOwner {
    fn drop(&mut self) {
        OWN_SLOT.take().inspect(|slot| slot.is_taken.store(false, Release));
    }
}

thread_local! {
    static OWN_SLOT: Cell<Option<&'static Slot>> = const { Cell::new(None) };
    static OWNER: SlotOwner = const { SlotOwner };
}

fn slots() -> impl Iterator<Item = &'static Slot> {
    // SAFETY: each link is null or points to a slot, and slots are never freed.
    let follow = |link: &AtomicPtr<Slot>| unsafe { link.load(SeqCst).as_ref() };
    std::iter::successors(follow(&SLOTS), move |slot| follow(&slot.next))
}

fn other_slots() -> impl Iterator<Item = &'static Slot> {
    let own = own_slot();
    slots().filter(move |&slot| !std::ptr::eq(slot, own))
}

#[inline]
fn own_slot() -> &'static Slot {
    OWN_SLOT.get().unwrap_or_else(take_slot)
}

#[cold]
fn take_slot() -> &'static Slot {
    let vacant = slots().find(|slot| !slot.is_taken.load(Relaxed) && !slot.is_taken.swap(true, Acquire));
    let slot = vacant.unwrap_or_else(|| {
        let slot: &Slot = Box::leak(Box::new(Slot { is_taken: true.into(), ..Slot::default() }));
        let _ = SLOTS.fetch_update(SeqCst, SeqCst, |head| {
            slot.next.store(head, Relaxed);
            Some(std::ptr::from_ref(slot).cast_mut())
        });
        slot
    });
    OWN_SLOT.set(Some(slot));
    // In an exit handler the owner is gone, and the slot stays taken.
    let _ = OWNER.try_with(|_| ());
    slot
}

/// While it lives, a `fork` in another thread waits. Sections nest.
pub struct CriticalSection {
    slot: &'static Slot,
    _stays_on_its_thread: PhantomData<*const ()>,
}

impl CriticalSection {
    #[inline]
    pub fn enter() -> Self {
        let slot = own_slot();
        match slot.depth.load(Relaxed) {
            0 => {
                slot.depth.store(1, SeqCst);
                if FORKS.load(SeqCst) != 0 {
                    wait_at_gate(slot);
                }
            }
            depth => slot.depth.store(depth + 1, Relaxed),
        }
        Self { slot, _stays_on_its_thread: PhantomData }
    }
}

impl Drop for CriticalSection {
    #[inline]
    fn drop(&mut self) {
        self.slot.depth.store(self.slot.depth.load(Relaxed) - 1, Release);
    }
}

/// Runs `work`, which should be brief, while any `fork` waits.
pub fn held_off<T>(work: impl FnOnce() -> T) -> T {
    let _section = CriticalSection::enter();
    work()
}

#[cold]
fn wait_at_gate(slot: &Slot) {
    while FORKS.load(SeqCst) != 0 && !slot.is_forking.load(Relaxed) {
        slot.depth.store(0, SeqCst);
        if !poll(PATIENCE, || FORKS.load(SeqCst) == 0) {
            FORKS.store(0, SeqCst);
        }
        slot.depth.store(1, SeqCst);
    }
}

/// Says whether `done` came true within `limit`.
fn poll(limit: Duration, done: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !done() {
        if start.elapsed() >= limit {
            return false;
        }
        std::thread::sleep(POLL_PERIOD);
    }
    true
}

/// Returns with the gate closed and the other threads outside.
pub fn close() {
    let (start, mut attempt) = (Instant::now(), FIRST_ATTEMPT);
    loop {
        own_slot().is_forking.store(true, Relaxed);
        FORKS.fetch_add(1, SeqCst);
        if poll(attempt, || other_slots().all(|slot| slot.depth.load(SeqCst) == 0)) || start.elapsed() >= PATIENCE {
            return;
        }
        // A thread inside may be waiting for one that is held at the gate.
        open();
        std::thread::sleep(attempt / 4);
        attempt = LONGEST_ATTEMPT.min(2 * attempt);
    }
}

pub fn open() {
    own_slot().is_forking.store(false, Relaxed);
    // A thread that ran out of patience has opened it already.
    let _ = FORKS.fetch_update(SeqCst, SeqCst, |forks| forks.checked_sub(1));
}

/// In the child, whose only thread is the caller.
pub fn reset() {
    own_slot().is_forking.store(false, Relaxed);
    FORKS.store(0, SeqCst);
    for slot in other_slots() {
        slot.depth.store(0, Relaxed);
        slot.is_forking.store(false, Relaxed);
        slot.is_taken.store(false, Release);
    }
}
