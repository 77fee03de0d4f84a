//! The pool's place in the process: its size, its processors, and the one instance.

use weft_system::fork::PerProcess;
pub use weft_system::fork::generation;
pub use weft_system::thread::spawn;
use weft_system::topology::{self, Cpu};

use super::worker::Pool;
use crate::settings::settings;
use crate::sync::OnceLock;

pub fn processor_count() -> usize {
    // Asked in either case, since the first call decides whose affinity mask counts.
    let allowed = topology::parallelism();
    settings().threads.unwrap_or(allowed)
}

/// The processor of each worker, for teams that are bound. Empty unless they pair off.
pub fn cpus() -> &'static [Cpu] {
    static CPUS: OnceLock<Vec<Cpu>> = OnceLock::new();
    CPUS.get_or_init(|| {
        Some(topology::allowed_cpus()).filter(|cpus| cpus.len() == processor_count()).unwrap_or_default()
    })
}

/// Keeps the calling thread to some of the [`cpus`], or to all that are allowed.
pub fn keep_to(chosen: Option<&[Cpu]>) {
    chosen.map_or_else(topology::keep_to_allowed, topology::keep_to);
}

pub fn pool() -> &'static Pool {
    static POOL: PerProcess<Pool> = PerProcess::new();
    POOL.get_or_init(|| Pool::new(processor_count()))
}
