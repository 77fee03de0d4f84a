//! The threads that run a family's children: the root's own, and workers when children take long enough to share.

use std::mem::{replace, take};
use std::sync::{Arc, Weak};

use weft_runtime::Result;
use weft_runtime::clock::now;
use weft_runtime::error::guarded;
use weft_runtime::pool::{Task, Team, remind_later};
use weft_runtime::sync::thread::{self, Thread};
use weft_runtime::sync::{Mutex, MutexGuard};

use super::Room;
use super::graph::{Graph, Id, ROOT};

/// Children must take this many nanoseconds for each helper, or the threads would only queue for the family's lock.
/// A helper leaves again at half of that.
const WORTH_A_HELPER: u64 = if cfg!(feature = "model") { 0 } else { 2_000 };
/// After this many nanoseconds without a new child starting, the running ones count as long.
const STALL: u64 = 100_000;

pub trait Job: Send + Sized + 'static {
    type Shared: Send + Sync;

    /// It may add commands whose parent is `id`.
    fn run(self, scheduler: &Scheduler<Self>, id: Id) -> Result<()>;
}

pub struct Scheduler<J: Job> {
    pub shared: J::Shared,
    pub queues: Vec<Arc<Room>>,
    pub team: Team,
    state: Mutex<State<J>>,
}

struct State<J> {
    graph: Graph<J>,
    /// The threads that are running children.
    running: usize,
    /// Whether a worker is on its way.
    called: bool,
    /// Whether a reminder is on its way.
    watched: bool,
    /// The root's thread, while it has nothing to run.
    idle_leader: Option<Thread>,
    /// What a child took lately, in nanoseconds.
    child_cost: u64,
    /// The nanoseconds that children spent waiting for the lock since the last one ended. They are no cost of theirs.
    waited: u64,
    last_start: u64,
}

impl<J: Job> Scheduler<J> {
    pub fn new(shared: J::Shared, queues: Vec<Arc<Room>>, team: Team) -> Arc<Self> {
        let state = State {
            graph: Graph::new(),
            running: 0,
            called: false,
            watched: false,
            idle_leader: None,
            child_cost: 0,
            waited: 0,
            last_start: 0,
        };
        Arc::new(Self { shared, queues, team, state: Mutex::new(state) })
    }

    /// For running launches. Whatever they make ready is seen when they end.
    pub fn with_graph<T>(&self, change: impl FnOnce(&mut Graph<J>) -> T) -> T {
        let mut state = self.state.try_lock().unwrap_or_else(|| {
            let start = now();
            let mut state = self.state.lock();
            state.waited += now() - start;
            state
        });
        change(&mut state.graph)
    }

    /// Runs the root, and returns when its descendants have ended or never can.
    pub fn lead(self: &Arc<Self>, root: impl FnOnce(Id) -> Result<()>) -> Result<()> {
        let outcome = root(ROOT);
        self.with_graph(|graph| graph.work_ended(ROOT, 0, 0, outcome));
        self.state.lock().waited = 0;
        loop {
            self.drain();
            let mut state = self.state.lock();
            if state.running > 0 {
                state.idle_leader = Some(thread::current());
                drop(state);
                thread::park();
                self.state.lock().idle_leader = None;
            } else if !state.graph.has_ready() {
                return state.graph.outcome(&self.queues);
            }
        }
    }

    /// Runs children until none is ready, or until a helper is no longer worth its place.
    fn drain(self: &Arc<Self>) {
        let mut state = self.state.lock();
        state.running += 1;
        let mut start = now();
        while state.is_worth(state.running / 2)
            && let Some((id, job)) = state.graph.next(&self.queues)
        {
            state.last_start = start;
            if self.share(state) {
                start = now();
            }
            let outcome = guarded(|| job.run(self, id));
            let end = now();
            state = self.state.lock();
            let busy = (end - start).saturating_sub(take(&mut state.waited));
            state.child_cost = (7 * state.child_cost + busy.min(WORTH_A_HELPER * 4 * self.team.size() as u64)) / 8;
            state.graph.work_ended(id, start, end, outcome);
            // With others about, taking the lock may have been slow.
            start = if state.running > 1 { now() } else { end };
        }
        state.running -= 1;
        if state.running == 0 {
            state.wake_leader();
        }
    }

    /// Gets another thread to come for the ready children, now or if they are left waiting. Says whether it did so.
    fn share(self: &Arc<Self>, mut state: MutexGuard<State<J>>) -> bool {
        if !state.graph.has_ready() || state.running >= self.team.size() {
            return false;
        }
        let worth = state.is_worth(state.running);
        let woke = worth && state.wake_leader();
        let call = worth && !woke && !replace(&mut state.called, true);
        let watch = !worth && !replace(&mut state.watched, true);
        drop(state);
        let task = || Arc::downgrade(self) as Weak<dyn Task>;
        if call {
            self.team.post(task());
        }
        if watch {
            remind_later(task());
        }
        woke || call || watch
    }
}

impl<J> State<J> {
    fn is_worth(&self, helpers: usize) -> bool {
        self.child_cost >= WORTH_A_HELPER * helpers as u64
    }

    /// Says whether the leader was idle.
    fn wake_leader(&mut self) -> bool {
        self.idle_leader.take().inspect(Thread::unpark).is_some()
    }
}

impl<J: Job> Task for Scheduler<J> {
    fn run(self: Arc<Self>) {
        self.state.lock().called = false;
        self.drain();
    }

    /// A child that is still running has not been measured, and may be far longer than those before it.
    fn remind(self: Arc<Self>) {
        let mut state = self.state.lock();
        state.watched = false;
        let unmeasured = now().saturating_sub(state.last_start);
        if unmeasured >= STALL {
            state.child_cost = state.child_cost.max(WORTH_A_HELPER * self.team.size() as u64);
        }
        self.share(state);
    }
}
