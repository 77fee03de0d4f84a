//! Kernels in the styles of real applications, timed on any OpenCL platform with their results checked.

mod measure;
mod workload;
mod workloads;

pub use measure::{Measurement, Orders, Timing, measure, serve_if_child};

/// The kernels' names.
pub fn names() -> impl Iterator<Item = &'static str> {
    workloads::ALL.iter().map(|entry| entry.name)
}
