//! The threads that run a family's children: the root's own, and workers when children take long enough to share.

use std::sync::{Arc, Weak};

use weft_runtime::Result;
use weft_runtime::clock::now;
use weft_runtime::error::guarded;
use weft_runtime::pool::{Task, Team};
use weft_runtime::sync::Mutex;
use weft_runtime::sync::thread::{self, Thread};

use super::Room;
use super::graph::{Graph, Id, ROOT};

/// Children that take fewer nanoseconds than this would spend their time on the family's lock if they were shared.
const WORTH_SHARING: u64 = if cfg!(feature = "model") { 0 } else { 2_000 };

pub trait Job: Send + Sized + 'static {
    type Shared: Send + Sync;

    /// It may add commands whose parent is `id`.
    fn run(self, crew: &Crew<Self>, id: Id) -> Result<()>;
}

pub struct Crew<J: Job> {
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
    /// The root's thread, while it has nothing to run.
    idle_leader: Option<Thread>,
    /// What a child took lately, in nanoseconds.
    child_cost: u64,
}

impl<J: Job> Crew<J> {
    pub fn new(shared: J::Shared, queues: Vec<Arc<Room>>, team: Team) -> Arc<Self> {
        let state =
            State { graph: Graph::new(), running: 0, called: false, idle_leader: None, child_cost: WORTH_SHARING };
        Arc::new(Self { shared, queues, team, state: Mutex::new(state) })
    }

    /// For running launches. Whatever they make ready is seen when they end.
    pub fn with_graph<T>(&self, change: impl FnOnce(&mut Graph<J>) -> T) -> T {
        change(&mut self.state.lock().graph)
    }

    /// Runs the root, and returns when its descendants have ended or never can.
    pub fn lead(self: &Arc<Self>, root: impl FnOnce(Id) -> Result<()>) -> Result<()> {
        let outcome = root(ROOT);
        self.with_graph(|graph| graph.work_ended(ROOT, 0, 0, outcome));
        loop {
            self.drain();
            let mut state = self.state.lock();
            if !state.graph.has_ready() {
                if state.running == 0 {
                    return state.graph.outcome(&self.queues);
                }
                state.idle_leader = Some(thread::current());
                drop(state);
                thread::park();
                self.state.lock().idle_leader = None;
            }
        }
    }

    /// Runs children until none is ready.
    fn drain(self: &Arc<Self>) {
        let mut start = now();
        let mut state = self.state.lock();
        state.running += 1;
        while let Some((id, job)) = state.graph.next(&self.queues) {
            let wants_help = state.graph.has_ready() && state.child_cost >= WORTH_SHARING;
            let call = wants_help && !state.wake_leader() && !state.called && state.running < self.team.size();
            state.called |= call;
            drop(state);
            if call {
                self.team.post(Arc::downgrade(self) as Weak<dyn Task>);
            }
            // Calling for help must not count as the child's time, or it would justify itself.
            if wants_help {
                start = now();
            }
            let outcome = guarded(|| job.run(self, id));
            let end = now();
            state = self.state.lock();
            state.child_cost = (3 * state.child_cost + (end - start).min(8 * WORTH_SHARING)) / 4;
            state.graph.work_ended(id, start, end, outcome);
            start = end;
        }
        state.running -= 1;
        if state.running == 0 {
            state.wake_leader();
        }
    }
}

impl<J> State<J> {
    /// Says whether the leader was idle.
    fn wake_leader(&mut self) -> bool {
        self.idle_leader.take().inspect(Thread::unpark).is_some()
    }
}

impl<J: Job> Task for Crew<J> {
    fn run(self: Arc<Self>) {
        self.state.lock().called = false;
        self.drain();
    }
}
