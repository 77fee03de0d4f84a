//! Front ends, lowering passes and back ends.
//!
//! [`clang`] and [`spirv`] make [`portable`] bitcode, [`lower`] cuts one kernel out of it, and a [`target`] makes
//! that into code, for a CPU with the help of [`backend`]. [`server`] maps the driver's requests onto these steps.

pub mod backend;
pub mod clang;
mod error;
mod explanation;
pub mod lld;
pub mod lower;
pub mod portable;
pub mod sanitize;
pub mod server;
mod shim;
pub mod spirv;
pub mod target;

pub use error::{Error, Result};
