//! Keeps the promises that work-items rely on when they act together.

pub mod iterations;
pub mod lock_step;
mod subscripts;
pub mod waits;
