//! Stands in for `host.rs` under the model checker: each schedule has a pool of its own, which ends with it.

use weft_system::topology::Cpu;

use super::worker::Pool;

pub fn processor_count() -> usize {
    3
}

pub fn cpus() -> &'static [Cpu] {
    &[]
}

pub fn keep_to(_: Option<&[Cpu]>) {}

pub fn pool() -> &'static Pool {
    shuttle::lazy_static! {
        static ref POOL: &'static Pool = Box::leak(Box::new(Pool::new(processor_count())));
    }
    *POOL
}

pub fn generation() -> u32 {
    0
}

/// Unlike a thread, a detached task does not count as hung when it sleeps for ever.
pub fn spawn(_: &str, body: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    drop(shuttle::future::spawn(async move { body() }));
    Ok(())
}
