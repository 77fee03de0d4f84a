//! Front ends, lowering passes and back ends.

pub mod backend;
mod error;
pub mod lld;
pub mod lower;

pub use error::{Error, Result};
