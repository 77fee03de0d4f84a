//! A small OpenCL client for Weft's tools and tests. It reaches any platform through the system's ICD loader.
//!
//! It is made for code that runs in a process of its own, where a failed call should end the work: the plain
//! forms panic with the call and its status, and the `try_` forms return the [`Status`].

// The macros of `calls` stand for `unsafe` blocks, and say so.
#![allow(clippy::macro_metavars_in_unsafe)]

mod calls;
mod device;
mod kernel;
mod objects;
mod plain;
pub mod process;
mod session;
pub mod spirv;
mod status;
pub mod sys;
mod target;
mod vendors;

pub use calls::{read_info, read_info_list, text_of};
pub use device::{Device, DeviceSummary, Platform, Selection};
pub use kernel::{Arg, Local, Range, Svm};
pub use objects::{Buffer, BuildError, Context, Event, Kernel, Mem, Program, Queue, Sampler};
pub use plain::{Plain, bytes_of};
pub use session::Cl;
pub use status::Status;
pub use target::Target;
pub use vendors::Vendors;
