//! The workers, and how they fall asleep without missing work.
//!
//! Whoever has work publishes it and then reads a worker's state; a worker changes its state and then looks for
//! work. All these accesses are sequentially consistent, so one of the two always sees the other.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Weak;

use super::loop_slot::LoopSlot;
use super::parallel::Loop;
use super::timer::Timer;
use super::{Task, Team, host, spawn};
use crate::clock::now;
use crate::error::guarded;
use crate::sync::atomic::Ordering::SeqCst;
use crate::sync::atomic::{AtomicU8, AtomicUsize};
use crate::sync::{BlockingMutex, spin_until, thread, thread_local};

/// How long an idle worker polls, in nanoseconds: long enough to span the host's work between two launches.
const POLL_AFTER_LOOP: u64 = 400_000;
const POLL_AFTER_TASK: u64 = 50_000;

const ABSENT: u8 = 0;
const BUSY: u8 = 1;
const POLLING: u8 = 2;
const ASLEEP: u8 = 3;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Host,
    Worker(usize),
    StandIn,
}

thread_local! {
    static ROLE: Cell<Role> = const { Cell::new(Role::Host) };
    static BINDING: Cell<Option<Team>> = const { Cell::new(None) };
}

/// The team to whose processors the calling thread keeps.
pub fn binding() -> Option<Team> {
    BINDING.with(Cell::get)
}

/// Moves a thread of the pool to where the work of `team` belongs.
pub fn join(team: Team) {
    let wanted = Some(team).filter(|team| team.bound);
    if binding() != wanted && ROLE.with(Cell::get) != Role::Host {
        host::keep_to(wanted.map(|team| &host::cpus()[team.members()]));
        BINDING.with(|binding| binding.set(wanted));
    }
}

/// The calling thread's place in the pool.
pub fn current_worker() -> Option<usize> {
    if let Role::Worker(index) = ROLE.with(Cell::get) { Some(index) } else { None }
}

/// Aligned so that no two workers poll the same pair of cache lines.
#[derive(Default)]
#[repr(align(128))]
struct Worker {
    state: AtomicU8,
    thread: BlockingMutex<Option<thread::Thread>>,
}

/// What all idle workers poll.
#[repr(align(128))]
struct Notice {
    /// Counts the loops that were put in a slot.
    loops: AtomicUsize,
    /// How many of the slots have ever been needed.
    slots: AtomicUsize,
}

pub struct Pool {
    workers: Box<[Worker]>,
    slots: Box<[LoopSlot]>,
    notice: Notice,
    pub timer: Timer,
    tasks: BlockingMutex<VecDeque<(Team, Weak<dyn Task>)>>,
    /// The length of `tasks`, to look at without the lock.
    pending: AtomicUsize,
    /// Pool threads that are inside a blocking call of the application's.
    blocked: AtomicUsize,
}

impl Pool {
    pub fn new(size: usize) -> Self {
        Self {
            workers: (0..size).map(|_| Worker::default()).collect(),
            slots: (0..size + 4).map(|_| LoopSlot::default()).collect(),
            notice: Notice { loops: AtomicUsize::new(0), slots: AtomicUsize::new(1) },
            timer: Timer::default(),
            tasks: BlockingMutex::default(),
            pending: AtomicUsize::new(0),
            blocked: AtomicUsize::new(0),
        }
    }

    pub fn post(&'static self, team: Team, task: Weak<dyn Task>) {
        let mut tasks = self.tasks.lock();
        tasks.push_back((team, task));
        self.pending.store(tasks.len(), SeqCst);
        drop(tasks);
        self.call(team);
    }

    /// Gets an idle member of `team` to look for tasks. Busy ones will anyway.
    fn call(&'static self, team: Team) {
        let claim = |index: usize| self.workers[index].change(POLLING, BUSY) || self.wake(index);
        if team.members().any(claim) {
            return;
        }
        if self.blocked.load(SeqCst) > 0 {
            self.stand_in();
        } else if team.members().all(|index| self.workers[index].state.load(SeqCst) == ABSENT) {
            // No thread can be started. Late is better than never.
            while self.run_task(|other| other == team) {}
        }
    }

    /// Wakes or starts a worker, and says whether it did.
    pub fn wake(&'static self, index: usize) -> bool {
        let worker = &self.workers[index];
        if worker.change(ASLEEP, BUSY) {
            worker.thread.lock().as_ref().inspect(|thread| thread.unpark());
            return true;
        }
        worker.change(ABSENT, BUSY)
            && spawn("weft-worker", move || self.serve(index))
                .inspect_err(|_| worker.state.store(ABSENT, SeqCst))
                .is_ok()
    }

    fn serve(&'static self, index: usize) {
        ROLE.with(|role| role.set(Role::Worker(index)));
        let worker = &self.workers[index];
        *worker.thread.lock() = Some(thread::current());
        let mine = |team: Team| team.members().contains(&index);
        let (mut seen, mut poll_until) = (0, 0);
        loop {
            if self.run_task(mine) {
                poll_until = poll_until.max(now() + POLL_AFTER_TASK);
                continue;
            }
            let announced = self.notice.loops.load(SeqCst);
            if std::mem::replace(&mut seen, announced) != announced {
                for slot in &self.slots[..self.notice.slots.load(SeqCst)] {
                    if slot.visit(index, |job| job.help(self, index)) {
                        poll_until = now() + POLL_AFTER_LOOP;
                    }
                }
            }
            worker.state.store(POLLING, SeqCst);
            let has_task = self.pending.load(SeqCst) > 0 && self.tasks.lock().iter().any(|&(team, _)| mine(team));
            if !has_task {
                worker.idle(poll_until, || self.notice.loops.load(SeqCst) != seen);
            }
            // One who came too late for a loop should be in time for the next.
            if worker.state.swap(BUSY, SeqCst) == BUSY {
                poll_until = poll_until.max(now() + POLL_AFTER_TASK);
            }
        }
    }

    /// Has polling workers look at `job` while `work` runs, and returns when they have left it.
    pub fn announce(&self, job: &Loop, workers: Range<usize>, work: impl FnOnce()) {
        // With every slot taken, the workers have enough to do.
        let Some(index) = self.slots.iter().position(LoopSlot::claim) else { return work() };
        self.slots[index].show(job, workers, || {
            if index > 0 {
                self.notice.slots.fetch_max(index + 1, SeqCst);
            }
            self.notice.loops.fetch_add(1, SeqCst);
            work();
        });
    }

    /// Whether the worker needs [`Self::wake`] to see a loop.
    pub fn is_resting(&self, index: usize) -> bool {
        matches!(self.workers[index].state.load(SeqCst), ABSENT | ASLEEP)
    }

    /// Runs the first task whose team is `eligible`, and says whether there was one.
    fn run_task(&'static self, eligible: impl Fn(Team) -> bool) -> bool {
        if self.pending.load(SeqCst) == 0 {
            return false;
        }
        let mut tasks = self.tasks.lock();
        let position = tasks.iter().position(|&(team, _)| eligible(team));
        let Some((team, task)) = position.and_then(|position| tasks.remove(position)) else { return false };
        self.pending.store(tasks.len(), SeqCst);
        let next = tasks.iter().map(|&(team, _)| team).find(|&team| eligible(team));
        drop(tasks);
        // The next task's poster may have counted on this thread.
        if let Some(team) = next {
            self.call(team);
        }
        join(team);
        let _ = guarded(|| {
            task.upgrade().into_iter().for_each(Task::run);
            Ok(())
        });
        true
    }

    pub fn blocking<T>(&'static self, wait: impl FnOnce() -> T) -> T {
        if ROLE.with(Cell::get) == Role::Host {
            return wait();
        }
        self.blocked.fetch_add(1, SeqCst);
        if self.pending.load(SeqCst) > 0 {
            self.stand_in();
        }
        let result = wait();
        self.blocked.fetch_sub(1, SeqCst);
        result
    }

    /// Starts a thread that lives only while there are tasks, since a blocked worker may be waiting for one of them.
    fn stand_in(&'static self) {
        let _ = spawn("weft-stand-in", || {
            ROLE.with(|role| role.set(Role::StandIn));
            while self.run_task(|_| true) {}
        });
    }
}

impl Worker {
    fn change(&self, from: u8, to: u8) -> bool {
        self.state.load(SeqCst) == from && self.state.compare_exchange(from, to, SeqCst, SeqCst).is_ok()
    }

    /// Returns when there is `news`, or when someone has called this worker. Polls until the time `poll_until`.
    fn idle(&self, poll_until: u64, news: impl Fn() -> bool) {
        let called = |state| news() || self.state.load(SeqCst) != state;
        if !spin_until(poll_until.saturating_sub(now()), || called(POLLING)) && self.change(POLLING, ASLEEP) {
            while !called(ASLEEP) {
                thread::park();
            }
        }
    }
}
