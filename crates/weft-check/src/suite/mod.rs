//! The tests, one folder for each area.

mod builtins;
mod gpu;
mod kernels;
mod language;
mod maths;
mod memory;
mod programs;
mod runtime;
mod sanitizer;
