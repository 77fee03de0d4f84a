//! Device-side enqueue.
//!
//! A launch from the host and all its descendants form a [`Family`]. Kernels add to its [`graph`] through the
//! functions of [`calls`], and its [`scheduler`] runs the children. A child becomes ready when its parent's work-items
//! have ended, which is right for each of the enqueue flags.

mod calls;
mod child;
mod graph;
#[cfg(all(test, feature = "model"))]
mod model;
mod scheduler;

use std::any::Any;
use std::sync::Arc;

use weft_abi::launch::Environment;
use weft_runtime::device::DeviceQueue;
use weft_runtime::program::{Executable, Launch};
use weft_runtime::sync::atomic::{AtomicU32, Ordering};
use weft_runtime::{Execution, Result};

use self::calls::Parent;
use self::child::Child;
use self::scheduler::Scheduler;

/// What a pending command counts for against a queue's size, in bytes. Its record is allocated when it is enqueued.
const COMMAND_SIZE: u32 = 32;

/// An on-device queue. It is out of order, so it only limits how many commands are pending.
pub struct CpuQueue(Arc<Room>);

/// The commands that a queue still has room for.
pub struct Room(AtomicU32);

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

type Family = Scheduler<Box<Child>>;

/// What all the launches of a family have from their root.
pub struct Inherited {
    executable: Arc<Executable>,
    environment: Environment,
    /// Whether a refused command gets the code of its cause.
    explains: bool,
}

/// Calls `root` with the value for [`Environment::parent`], and then runs what it enqueued.
pub fn run_family(
    launch: &Launch,
    environment: Environment,
    execution: &Execution,
    root: impl FnOnce(u64) -> Result<()>,
) -> Result<()> {
    // The queues that the root was given are all that its descendants can know.
    let queues = launch.default_queue.iter().chain(&launch.queues).filter_map(|queue| {
        let queue: &CpuQueue = (queue.on_device()? as &dyn Any).downcast_ref()?;
        Some(queue.0.clone())
    });
    let inherited = Inherited { executable: launch.executable.clone(), environment, explains: launch.info().debug };
    let family = Family::new(inherited, queues.collect(), execution.device().team());
    family.lead(|id| root(Parent::new(&family, id, execution.span()).address()))
}
