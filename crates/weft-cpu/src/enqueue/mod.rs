//! Device-side enqueue.
//!
//! A launch from the host and all its descendants form a [`Family`]. Kernels call into it through the functions of
//! [`calls`]. A child becomes ready when its parent's work-items have ended, which is right for each of the enqueue
//! flags. Ready children are a stack, so a recursion is walked depth first and few launches are pending at once.
//! The thread that ran the root runs them, and calls workers only when they take long enough to be worth it.

mod calls;
mod child;
mod graph;

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};
use std::thread::{self, Thread};

use weft_abi::launch::Environment;
use weft_runtime::clock::now;
use weft_runtime::device::DeviceQueue;
use weft_runtime::error::guarded;
use weft_runtime::pool::{Task, Team};
use weft_runtime::program::{Executable, Launch};
use weft_runtime::sync::Mutex;
use weft_runtime::trace::SpanId;
use weft_runtime::{Execution, Result};

use self::calls::Parent;
use self::graph::Graph;

/// What a pending command counts for against a queue's size, in bytes. Its record is allocated when it is enqueued.
const COMMAND_SIZE: u32 = 32;
/// Children that take fewer nanoseconds than this would spend their time on the family's lock if they were shared.
const WORTH_SHARING: u64 = 2_000;

/// An on-device queue. It is out of order, so it only limits how many commands are pending.
pub struct CpuQueue(Arc<Room>);

/// The commands that a queue still has room for.
struct Room(AtomicU32);

impl CpuQueue {
    pub fn new(size: u32) -> Self {
        Self(Arc::new(Room(AtomicU32::new(size.div_ceil(COMMAND_SIZE)))))
    }
}

impl DeviceQueue for CpuQueue {
    fn handle(&self) -> u64 {
        Arc::as_ptr(&self.0).addr() as u64
    }
}

impl Room {
    fn take(&self) -> bool {
        self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |room| room.checked_sub(1)).is_ok()
    }

    fn give_back(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

pub struct Family {
    executable: Arc<Executable>,
    environment: Environment,
    /// The queues that the root was given, which are all that its descendants can know.
    queues: Vec<Arc<Room>>,
    team: Team,
    /// Whether a refused command gets the code of its cause.
    explains: bool,
    state: Mutex<State>,
}

struct State {
    graph: Graph,
    /// The threads that are running children.
    running: usize,
    /// Whether a worker is on its way.
    called: bool,
    /// The root's thread, while it has nothing to run.
    idle_leader: Option<Thread>,
    /// What a child took lately, in nanoseconds.
    child_cost: u64,
}

impl Family {
    /// Calls `root` with the value for [`Environment::parent`], and then runs what it enqueued.
    pub fn run(
        launch: &Launch,
        environment: Environment,
        execution: &Execution,
        root: impl FnOnce(u64) -> Result<()>,
    ) -> Result<()> {
        let queues = launch.default_queue.iter().chain(&launch.queues).filter_map(|queue| {
            let queue: &CpuQueue = (queue.on_device()? as &dyn std::any::Any).downcast_ref()?;
            Some(queue.0.clone())
        });
        let team = execution.device().team();
        let (graph, id) = Graph::with_root();
        let state = State { graph, running: 0, called: false, idle_leader: None, child_cost: WORTH_SHARING };
        let (executable, state) = (launch.executable.clone(), Mutex::new(state));
        let family = Arc::new(Self {
            executable,
            environment,
            queues: queues.collect(),
            team,
            explains: launch.info().debug,
            state,
        });

        let outcome = root(Parent::new(&family, id, execution.span()).address());
        family.state.lock().graph.work_ended(id, 0, 0, outcome);
        loop {
            family.drain();
            let mut state = family.state.lock();
            if !state.graph.has_ready() {
                if state.running == 0 {
                    return state.graph.outcome(&family.queues);
                }
                state.idle_leader = Some(thread::current());
                drop(state);
                thread::park();
                family.state.lock().idle_leader = None;
            }
        }
    }

    /// Runs children until none is ready.
    fn drain(self: &Arc<Self>) {
        let mut start = now();
        let mut state = self.state.lock();
        state.running += 1;
        while let Some((id, child)) = state.graph.next(&self.queues) {
            let wants_help = state.graph.has_ready() && state.child_cost >= WORTH_SHARING;
            let call = wants_help && !state.wake_leader() && !state.called && state.running < self.team.size();
            state.called |= call;
            drop(state);
            if call {
                self.team.post(Arc::downgrade(self) as Weak<dyn Task>);
                start = now();
            }
            let span = child.parent_span.and_then(|_| SpanId::next());
            let outcome = guarded(|| child.run(self, &Parent::new(self, id, span)));
            let end = now();
            if let Some((span, parent)) = span.zip(child.parent_span) {
                span.record_child(parent, &self.executable.kernel(child.block).name, start, end);
            }
            drop(child);
            state = self.state.lock();
            state.child_cost = (3 * state.child_cost + (end - start).min(8 * WORTH_SHARING)) / 4;
            state.graph.work_ended(id, start, end, outcome);
            start = if span.is_some() { now() } else { end };
        }
        state.running -= 1;
        if state.running == 0 {
            state.wake_leader();
        }
    }
}

impl State {
    /// Says whether the leader was idle.
    fn wake_leader(&mut self) -> bool {
        self.idle_leader.take().inspect(Thread::unpark).is_some()
    }
}

impl Task for Family {
    fn run(self: Arc<Self>) {
        self.state.lock().called = false;
        self.drain();
    }
}
