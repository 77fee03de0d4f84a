//! Programs, kernels, launches and command buffers.

use crate::ffi::Entry;

/// The `ENTRY_POINTS` of each module here.
pub const TABLES: &[&[Entry]] = &[];
