//! What all the races of a process may cost together.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};
use std::time::Duration;

use crate::clock;

/// Racing may make a run longer by one part in this many.
const SHARE: i64 = 20;

/// The allowance of this process. Its run starts when the platform is made.
pub static ALLOWANCE: Allowance = Allowance::new();

pub struct Allowance {
    start: AtomicU64,
    /// The nanoseconds that races have cost or have set aside, less those that their winners have saved.
    charged: AtomicI64,
}

impl Allowance {
    pub const fn new() -> Self {
        Self { start: AtomicU64::new(0), charged: AtomicI64::new(0) }
    }

    pub fn start_run(&self) {
        self.start.store(clock::now(), Relaxed);
    }

    /// A negative charge gives time back.
    pub fn charge(&self, nanoseconds: i64) {
        self.charged.fetch_add(nanoseconds, Relaxed);
    }

    pub fn left(&self) -> Duration {
        self.left_after(Duration::from_nanos(clock::now().saturating_sub(self.start.load(Relaxed))))
    }

    pub fn left_after(&self, run: Duration) -> Duration {
        let charged = self.charged.load(Relaxed);
        let without_races = run.as_nanos() as i64 - charged;
        Duration::from_nanos((without_races / SHARE - charged).max(0) as u64)
    }
}
