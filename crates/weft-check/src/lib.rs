//! Black-box tests of any OpenCL platform, through the loader, each against a reference computed on the host.
//!
//! A test is a function in a file under `suite/` that the file lists in [`tests!`]. It fails by panicking. Each runs
//! in a process of its own, with a time limit and an empty kernel cache. `weft check` and `cargo test` both run them.

// `inventory::submit!` names an operating system that this compiler does not know.
#![allow(unexpected_cfgs)]

#[macro_use]
mod harness;
pub mod prelude;
mod suite;

pub use harness::child::serve_if_child;
pub use harness::report::{Outcome, Summary, Verdict, junit};
pub use harness::runner::{Job, Runner};
