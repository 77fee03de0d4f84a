//! Programs, kernels, launches and command buffers.

// The specification chooses the parameters.
#![allow(clippy::too_many_arguments)]

mod arguments;
mod build;
mod command_buffer;
mod create;
mod global_variable;
mod kernel;
mod launch;
mod mutable_dispatch;
mod queries;
mod recording;

use std::sync::Arc;

use weft_runtime::cl::CL_INVALID_VALUE;
use weft_runtime::{Device, Result};

use crate::ffi::{Entry, Handle, In};

/// The `ENTRY_POINTS` of each module here.
pub const TABLES: &[&[Entry]] = &[
    arguments::ENTRY_POINTS,
    build::ENTRY_POINTS,
    command_buffer::ENTRY_POINTS,
    create::ENTRY_POINTS,
    global_variable::ENTRY_POINTS,
    kernel::ENTRY_POINTS,
    launch::ENTRY_POINTS,
    mutable_dispatch::ENTRY_POINTS,
    queries::ENTRY_POINTS,
    recording::ENTRY_POINTS,
];

type DeviceList = In<Handle<Device>>;

/// Empty for a null list.
fn devices(count: u32, list: DeviceList) -> Result<Vec<Arc<Device>>> {
    list.list(count, "device_list", CL_INVALID_VALUE)?.iter().map(|device| device.get()).collect()
}
