//! Differential testing of the compiler.
//!
//! [`generate`] turns a seed into a kernel that is well defined and free of races, so every right implementation
//! gives the same bits. A [`Campaign`] runs such kernels on the scalar path and on other [`Config`]s, each in a
//! child process with buffers that end at a guard page, and shrinks any kernel on which two of them disagree.

mod campaign;
mod case;
mod config;
mod generate;
mod guarded;
mod node;
mod shrink;
mod worker;

pub use campaign::{Breadth, Campaign, Finding, Tally};
pub use case::Case;
pub use config::Config;
pub use generate::{Feature, Recipe, generate};
pub use worker::serve_if_child;
