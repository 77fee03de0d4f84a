//! The OpenCL entry points and the ICD dispatch table.
//!
//! An entry point is a plain function whose parameters have the C function's layout, in the types of [`ffi`]. It
//! checks and converts them, and delegates to the runtime. Each module lists its own in an [`entry_points!`] table.

#[macro_use]
mod ffi;

mod context;
mod device;
mod dispatch;
mod enqueue;
mod event;
mod memory;
mod native_kernel;
mod platform;
mod program;
mod queue;
mod semaphore;
mod unsupported;

use weft_runtime::reserve;

#[global_allocator]
static ALLOCATOR: reserve::WithReserve = reserve::WithReserve;
