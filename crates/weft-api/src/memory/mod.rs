//! Buffers, images, samplers, pipes and shared virtual memory.

use crate::ffi::Entry;

/// The `ENTRY_POINTS` of each module here.
pub const TABLES: &[&[Entry]] = &[];
