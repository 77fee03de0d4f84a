//! Contexts, memory, programs, events and the command graph.
//!
//! The API crate converts raw arguments; this crate holds the rules and the state; a [`device::Backend`] does the
//! work and checks nothing again.
//!
//! A module imports only from the rows below its own:
//!
//! | Modules | |
//! | --- | --- |
//! | `platform`, `semaphore` | Objects that nothing else here needs |
//! | `context`, `device`, `queue`, `event`, `command`, `memory`, `program` | Objects that refer to each other in OpenCL itself |
//! | `compiler` | The client of the compiler process |
//! | `cache`, `pool`, `object`, `trace`, `reserve` | Services that know no OpenCL object |
//! | `error`, `sync` | |
//! | `settings` | |
//!
//! `CONTRIBUTING.md` gives the order of the locks. None is held while a command, a callback or a destructor runs.

pub mod cache;
pub mod command;
pub mod compiler;
pub mod context;
pub mod device;
pub mod error;
pub mod event;
pub mod memory;
#[cfg(all(test, feature = "model"))]
mod model;
pub mod object;
pub mod platform;
pub mod pool;
pub mod program;
pub mod queue;
pub mod reserve;
pub mod semaphore;
pub mod settings;
pub mod sync;
pub mod trace;

pub use command::{Command, Completion, Execution, Mode};
pub use context::Context;
pub use device::Device;
pub use error::{Error, Result};
pub use event::Event;
/// OpenCL's types and constants.
pub use opencl_sys as cl;
pub use queue::Queue;
pub use weft_system::{clock, fork};
