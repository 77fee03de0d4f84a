//! What the driver and the compiler agree on.
//!
//! Both halves are always of one build, so everything here may change freely, except the format of
//! program binaries, which users store.

pub mod binary;
pub mod explanation;
pub mod gpu;
pub mod journal;
pub mod launch;
pub mod options;
pub mod pipe;
pub mod printf;
pub mod program;
pub mod protocol;
pub mod sanitizer;
pub mod spirv;
pub mod target;
pub mod trace;
