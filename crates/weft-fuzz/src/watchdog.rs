//! Ends a process whose kernel hangs, long before the limit of its whole batch.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

const INTERVAL: Duration = Duration::from_millis(200);

#[derive(Clone, Copy)]
pub enum Clock {
    Wall,
    /// The time that this process's threads have run. A busy machine does not advance it.
    Processor,
}

impl Clock {
    fn now(self) -> Duration {
        let id = match self {
            Self::Wall => ClockId::Monotonic,
            Self::Processor => ClockId::ProcessCPUTime,
        };
        clock_gettime(id).try_into().expect("these clocks are not negative")
    }
}

/// Watches until it is dropped.
pub struct Watchdog {
    _alive: Sender<()>,
}

impl Watchdog {
    pub fn start(clock: Clock, limit: Duration) -> Self {
        let ((alive, dropped), deadline) = (mpsc::channel(), clock.now() + limit);
        thread::spawn(move || {
            while dropped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if clock.now() > deadline {
                    eprintln!("the kernel has not ended after {} s", limit.as_secs());
                    // SAFETY: it takes no pointer. Unlike `exit`, it runs no handler that might wait for the kernel.
                    unsafe { libc::_exit(1) }
                }
            }
        });
        Self { _alive: alive }
    }
}
