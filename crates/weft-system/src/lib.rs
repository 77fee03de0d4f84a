//! What the driver needs of the operating system and the processor.
//!
//! The driver is a guest in someone else's process, so nothing here takes the host's signals, trusts an environment
//! that the host may not, or leaves a lock for a forked child to wait on. All that is particular to an instruction set
//! is in [`arch`].

pub mod arch;
pub mod caches;
pub mod clock;
pub mod environment;
pub mod fork;
pub mod io;
pub mod machine;
pub mod pages;
pub mod sync;
pub mod thread;
pub mod topology;
