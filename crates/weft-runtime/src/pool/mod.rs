//! The process's worker threads.
//!
//! Workers start on first use, poll briefly when they run out of work, and then sleep. They take [`Task`]s from one
//! list, and help with the loops of [`Team::for_each`]. A forked child starts a new pool.

#[cfg_attr(feature = "model", path = "model_host.rs")]
mod host;
mod loop_slot;
mod parallel;
mod timer;
mod worker;

use std::sync::{Arc, Weak};

pub use host::{generation, spawn};
pub use weft_system::thread::{spawn_scoped, with_signals_blocked};
use weft_system::topology;
pub use weft_system::topology::Domain;

/// Work that a worker takes on.
pub trait Task: Send + Sync {
    fn run(self: Arc<Self>);

    /// Called when the delay of [`remind_later`] is over.
    fn remind(self: Arc<Self>) {}
}

/// Some of the pool's workers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Team {
    first: usize,
    size: usize,
    /// Whether its work keeps to its own processors.
    bound: bool,
}

impl Team {
    /// As many workers as the affinity mask and the cgroup allow, or `WEFT_THREADS`.
    pub fn all() -> Self {
        Self { first: 0, size: host::processor_count(), bound: false }
    }

    pub fn size(self) -> usize {
        self.size
    }

    /// `size` workers, after the first `skip`.
    pub fn part(self, skip: usize, size: usize) -> Self {
        assert!(size > 0 && skip + size <= self.size);
        Self { first: self.first + skip, size, ..self }
    }

    /// A team for each domain that this one spans, bound to the domain's processors.
    /// Empty where workers and processors do not pair off, as under a CPU quota.
    pub fn split(self, domain: Domain) -> Vec<Self> {
        let sizes = topology::sizes(host::cpus().get(self.members()).unwrap_or_default(), domain);
        let mut used = 0;
        let parts = sizes.into_iter().map(|size| {
            used += size;
            Self { bound: true, ..self.part(used - size, size) }
        });
        parts.collect()
    }

    /// Whether the calling thread may do this team's work.
    pub(crate) fn admits_caller(self) -> bool {
        !self.bound || worker::binding() == Some(self)
    }

    pub(crate) fn members(self) -> std::ops::Range<usize> {
        self.first..self.first + self.size
    }

    /// Has a worker run `task`, unless it is gone by then.
    pub fn post(self, task: Weak<dyn Task>) {
        host::pool().post(self, task);
    }
}

/// Calls [`Task::remind`] within about a third of a millisecond. While the host is active, it costs no system call.
pub fn remind_later(task: Weak<dyn Task>) {
    host::pool().timer.add(task);
}

/// Runs `wait`, which sleeps until another thread acts. If the caller is a worker, others stand in for it.
pub fn blocking<T>(wait: impl FnOnce() -> T) -> T {
    host::pool().blocking(wait)
}
