//! Finds the faults of running kernels: accesses out of bounds or after a free, data races, and barriers that only
//! some work-items reach.
//!
//! The compiler makes a kernel call [`weft_abi::sanitizer::Hooks`]. A [`Session`] stands for one launch of such a
//! kernel, and gives each worker a checker that answers those calls. A faulty access is reported and diverted to a
//! harmless place, so the program lives on and one run shows every fault.

pub mod allocations;
mod bounds;
mod checker;
mod copies;
mod group;
mod handoff;
mod history;
mod race;
mod report;
mod session;
mod shadow;

pub use report::{Fault, REPORT_VARIABLE, Report};
pub use session::{ArgumentMemory, CheckedKernel, Session};
