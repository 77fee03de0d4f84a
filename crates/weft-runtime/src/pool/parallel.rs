//! One loop on many threads.
//!
//! The range is cut into one share for each thread. A worker always starts on the same share, so a repeated loop
//! finds its data in that core's cache, and then takes from the others.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use smallvec::SmallVec;

use super::worker::{Pool, current_worker, join};
use super::{Team, host};
use crate::sync::atomic::Ordering::{Relaxed, SeqCst};
use crate::sync::atomic::{AtomicBool, AtomicUsize};

/// Waking costs a system call, so a thread wakes only this many before each chunk, and they do the same.
const WAKE_EACH: usize = 2;

/// In grains.
#[repr(align(128))]
struct Share {
    next: AtomicUsize,
    end: usize,
}

/// Aligned so that the leader's other variables share no cache line with what all helpers read.
#[repr(align(128))]
pub struct Loop<'a> {
    work: &'a (dyn Fn(Range<usize>) + Sync),
    count: usize,
    grain: usize,
    /// The most grains to take at once.
    chunk: usize,
    /// Share `i` belongs to the team's worker `i`.
    shares: &'a [Share],
    team: Team,
    leader_share: usize,
    next_to_wake: AtomicUsize,
    panicked: AtomicBool,
}

impl Team {
    /// Calls `work` on ranges that together cover `0..count`, on the caller and on idle workers, and returns when
    /// all are done. A range is a multiple of `grain`, but for the last.
    pub fn for_each(self, count: usize, grain: usize, work: impl Fn(Range<usize>) + Sync) {
        let grain = grain.max(1);
        if self.size > 1 && count > grain {
            self.lead(count, grain, &work);
        } else if count > 0 {
            work(0..count);
        }
    }

    fn lead(self, count: usize, grain: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
        let pool = host::pool();
        let grains = count.div_ceil(grain);
        let threads = self.size.min(grains);
        let bound = |share: usize| share * (grains / threads) + share.min(grains % threads);
        let shares: SmallVec<[Share; 16]> =
            (0..threads).map(|share| Share { next: AtomicUsize::new(bound(share)), end: bound(share + 1) }).collect();
        // A host thread takes the first worker's place, so that there are never more threads than processors.
        let own = current_worker().and_then(|index| index.checked_sub(self.first)).filter(|&share| share < threads);
        let job = Loop {
            work,
            count,
            grain,
            chunk: (grains / threads / 8).max(1),
            shares: &shares,
            team: self,
            leader_share: own.unwrap_or(0),
            next_to_wake: AtomicUsize::new(threads),
            panicked: AtomicBool::new(false),
        };
        pool.announce(&job, self.first..self.first + threads, || {
            if (0..threads).any(|share| share != job.leader_share && pool.is_resting(self.first + share)) {
                job.next_to_wake.store(0, SeqCst);
            }
            job.take_part(pool, job.leader_share);
        });
        assert!(!job.panicked.load(Relaxed), "a part of a parallel loop panicked");
    }
}

impl Loop<'_> {
    /// Says whether the loop has a share for `worker`.
    pub fn help(&self, pool: &'static Pool, worker: usize) -> bool {
        let share = worker.wrapping_sub(self.team.first);
        let wanted = share < self.shares.len() && share != self.leader_share;
        if wanted {
            join(self.team);
            self.take_part(pool, share);
        }
        wanted
    }

    fn take_part(&self, pool: &'static Pool, own: usize) {
        let threads = self.shares.len();
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            for share in (own..threads).chain(0..own) {
                while let Some(grains) = self.take(&self.shares[share]) {
                    self.wake_others(pool);
                    (self.work)(grains.start * self.grain..self.count.min(grains.end.saturating_mul(self.grain)));
                }
            }
        }));
        if outcome.is_err() {
            self.panicked.store(true, Relaxed);
        }
    }

    fn wake_others(&self, pool: &'static Pool) {
        let threads = self.shares.len();
        let mut woken = 0;
        while woken < WAKE_EACH && self.next_to_wake.load(Relaxed) < threads {
            let share = self.next_to_wake.fetch_add(1, SeqCst);
            if share < threads && share != self.leader_share && pool.wake(self.team.first + share) {
                woken += 1;
            }
        }
    }

    /// Chunks get smaller towards the end of a share, so that threads finish together.
    fn take(&self, share: &Share) -> Option<Range<usize>> {
        let after = |next: usize| next + ((share.end - next) / 4).clamp(1, self.chunk);
        let start = share.next.fetch_update(Relaxed, Relaxed, |next| (next < share.end).then(|| after(next))).ok()?;
        Some(start..after(start))
    }
}
