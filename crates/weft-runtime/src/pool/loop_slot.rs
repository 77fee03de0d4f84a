//! Where a loop's leader shows it to the workers.
//!
//! A slot outlives its loops, so a worker may visit at any time. The leader waits only for those who came in before
//! it closed, and so never for a worker to wake up.

use std::ops::Range;

use super::parallel::Loop;
use crate::sync::atomic::Ordering::{Relaxed, SeqCst};
use crate::sync::atomic::{AtomicPtr, AtomicUsize};
use crate::sync::{BlockingMutex, spin_until, thread};

/// How long the leader polls for the last helper, in nanoseconds.
const SPIN: u64 = 500_000;

const CLAIMED: usize = 1;
const OPEN: usize = 2;
const LEADER_ASLEEP: usize = 4;
/// The rest of the word counts them.
const VISITOR: usize = 8;

#[derive(Default)]
#[repr(align(128))]
pub struct LoopSlot {
    state: AtomicUsize,
    job: AtomicPtr<Loop<'static>>,
    /// The end of the workers that the loop wants. It only saves the others a visit.
    wanted_below: AtomicUsize,
    sleeping_leader: BlockingMutex<Option<thread::Thread>>,
}

impl LoopSlot {
    pub fn claim(&self) -> bool {
        self.state.fetch_or(CLAIMED, SeqCst) & CLAIMED == 0
    }

    /// Lets visitors see `job` while `work` runs, and then gives up the claim.
    pub fn show(&self, job: &Loop, workers: Range<usize>, work: impl FnOnce()) {
        struct Closing<'a>(&'a LoopSlot);
        impl Drop for Closing<'_> {
            fn drop(&mut self) {
                self.0.close();
            }
        }
        self.job.store(std::ptr::from_ref(job).cast::<Loop<'static>>().cast_mut(), Relaxed);
        self.wanted_below.store(workers.end, Relaxed);
        self.state.fetch_or(OPEN, SeqCst);
        let _closing = Closing(self);
        work();
    }

    fn close(&self) {
        self.state.fetch_and(!OPEN, SeqCst);
        let empty = || self.state.load(SeqCst) < VISITOR;
        if !spin_until(SPIN, empty) {
            *self.sleeping_leader.lock() = Some(thread::current());
            self.state.fetch_or(LEADER_ASLEEP, SeqCst);
            while !empty() {
                thread::park();
            }
        }
        self.state.fetch_and(!(CLAIMED | LEADER_ASLEEP), SeqCst);
    }

    /// Calls `help`, which must not panic, with the loop that is on show. Says whether that helped.
    pub fn visit(&self, worker: usize, help: impl FnOnce(&Loop) -> bool) -> bool {
        if self.state.load(SeqCst) & OPEN == 0 || worker >= self.wanted_below.load(Relaxed) {
            return false;
        }
        let admitted = self.state.fetch_add(VISITOR, SeqCst) & OPEN != 0;
        // SAFETY: the slot was open when this visitor was counted, so `show` cannot return before it has left.
        let helped = admitted && help(unsafe { &*self.job.load(Relaxed) });
        if self.state.fetch_sub(VISITOR, SeqCst) == VISITOR | CLAIMED | LEADER_ASLEEP {
            self.sleeping_leader.lock().as_ref().inspect(|leader| leader.unpark());
        }
        helped
    }
}
