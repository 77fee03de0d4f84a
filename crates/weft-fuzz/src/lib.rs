//! Differential testing of the compiler.
//!
//! [`generate`] turns a seed into a kernel that is well defined and free of races, so every right implementation
//! gives the same bits. A [`Campaign`] runs such kernels on several [`Config`]s, each in a child process with buffers
//! that end at a guard page. It compares their results with those of an evaluator that uses no compiler, or with the
//! scalar path's where rounding is open, and shrinks any kernel that differs.

mod campaign;
mod case;
mod child;
mod config;
mod evaluate;
mod finding;
mod generate;
mod guarded;
mod node;
mod shrink;
mod types;
mod watchdog;
mod worker;

pub use campaign::{Breadth, Campaign, Tally};
pub use case::Case;
pub use child::serve_if_child;
pub use config::Config;
pub use finding::Finding;
pub use generate::{Feature, Recipe, generate};
