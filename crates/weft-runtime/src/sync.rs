//! The synchronisation primitives, in one place so that a model checker can replace them.

#[cfg(not(feature = "model"))]
use std as implementation;
use std::sync::PoisonError;

pub use implementation::sync::atomic;
pub use implementation::{thread, thread_local};
#[cfg(feature = "model")]
use shuttle as implementation;
#[cfg(feature = "model")]
pub use shuttle::sync::MutexGuard;
pub use weft_system::sync::OnceLock;
#[cfg(not(feature = "model"))]
pub use weft_system::sync::{Mutex, MutexGuard};

#[cfg(feature = "model")]
pub type Mutex<T> = BlockingMutex<T>;

/// For a lock that is held during a wait, or goes with a `Condvar`. A forked child may find it held, so it belongs in
/// a [`weft_system::fork::PerProcess`], or in a device that a child cannot use.
///
/// Like [`Mutex`] it stays usable after a panic, which the entry points turn into an error code.
#[derive(Debug, Default)]
pub struct BlockingMutex<T>(implementation::sync::Mutex<T>);

impl<T> BlockingMutex<T> {
    pub const fn new(value: T) -> Self {
        Self(implementation::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> implementation::sync::MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn try_lock(&self) -> Option<implementation::sync::MutexGuard<'_, T>> {
        self.0.try_lock().ok()
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Polls `done` for about `nanoseconds`, and says whether it came true.
///
/// Every few microseconds it yields, in case the awaited thread needs this core.
pub fn spin_until(nanoseconds: u64, mut done: impl FnMut() -> bool) -> bool {
    const BETWEEN_YIELDS: u64 = 5_000;
    if cfg!(feature = "model") {
        return done();
    }
    let (mut start, mut next_yield) = (None, BETWEEN_YIELDS);
    loop {
        for _ in 0..16 {
            if done() {
                return true;
            }
            std::hint::spin_loop();
        }
        let now = crate::clock::now();
        let spent = now - *start.get_or_insert(now);
        if spent >= nanoseconds {
            return false;
        } else if spent >= next_yield {
            next_yield = spent + BETWEEN_YIELDS;
            thread::yield_now();
        }
    }
}

/// Runs `scenario` under many schedules: uniformly random ones, and ones with a few preemptions at random points.
#[cfg(feature = "model")]
pub fn explore(scenario: impl Fn() + Clone + Send + Sync + 'static) {
    use shuttle::scheduler::{PctScheduler, RandomScheduler};
    let schedules = crate::settings::parsed("WEFT_MODEL_SCHEDULES", "a number", |_| true).unwrap_or(300);
    let mut config = shuttle::Config::new();
    (config.stack_size, config.silence_warnings) = (1 << 20, true);
    shuttle::Runner::new(RandomScheduler::new_from_seed(1, schedules), config.clone()).run(scenario.clone());
    shuttle::Runner::new(PctScheduler::new_from_seed(1, 4, schedules), config).run(scenario);
}
