//! The process's worker threads.

use std::ops::Range;
use std::sync::{Arc, Weak};

/// Work that a worker takes on.
pub trait Task: Send + Sync {
    fn run(self: Arc<Self>);
}

/// Some of the pool's workers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Team {
    size: usize,
}

impl Team {
    pub fn all() -> Self {
        Self { size: 1 }
    }

    pub fn size(self) -> usize {
        self.size
    }

    /// Has a worker run `task`, unless it is gone by then.
    pub fn post(self, task: Weak<dyn Task>) {
        std::thread::spawn(move || task.upgrade().map(Task::run));
    }

    /// Like [`Self::post`], within a millisecond or so, and usually without a system call.
    pub fn post_later(self, task: Weak<dyn Task>) {
        self.post(task);
    }

    /// Calls `work` on ranges that together cover `0..count`, on the caller and on idle workers, and returns when
    /// all are done. A range is a multiple of `grain`, but for the last.
    pub fn for_each(self, count: usize, _grain: usize, work: impl Fn(Range<usize>) + Sync) {
        work(0..count);
    }
}

/// Runs `wait`, which sleeps until another thread acts.
pub fn blocking<T>(wait: impl FnOnce() -> T) -> T {
    wait()
}
