//! Lowering that both back ends share.
//!
//! [`prepare`] works on a whole program, once, and does as little as it can, since most kernels of a large program
//! are never launched. [`isolate`] then does the rest for one variant of one kernel.

pub mod aliasing;
mod approximations;
mod call_graph;
mod check;
mod columns;
mod constructors;
mod describe;
pub mod disjoint;
pub mod enqueue;
pub mod globals;
mod isolate;
mod library_calls;
pub mod locals;
mod prepare;
mod primitive;
pub mod printf;
mod relocate;
pub mod samplers;
pub mod semantics;
mod specialise;
pub mod support;
pub mod together;
mod volatile;

pub use isolate::{Isolated, isolate};
pub use prepare::prepare;
pub(crate) use primitive::calls_of;
pub use relocate::VARIABLE_TAG;
