//! Kernels in the styles of real applications, timed on any OpenCL platform with their results checked.

mod measure;
mod workload;
mod workloads;

pub use measure::{Measurement, Orders, Timing, measure, serve_if_child};

/// In regular kernels neighbouring work-items do much the same. Irregular ones have calls, trees, tables and ragged
/// loops, or are written for a CPU.
pub const SUITES: [&str; 2] = ["regular", "irregular"];

/// The names of a suite's kernels, or of all.
pub fn names(suite: Option<&str>) -> impl Iterator<Item = &'static str> {
    workloads::ALL.iter().filter(move |entry| suite.is_none_or(|suite| suite == entry.suite)).map(|entry| entry.name)
}
