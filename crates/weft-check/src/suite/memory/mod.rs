//! Buffers, images, pipes and shared virtual memory.

#[macro_use]
pub(super) mod support;

mod buffers;
mod devices;
mod image_commands;
mod image_formats;
mod image_sampling;
mod maps;
mod refusals;
mod shared;
mod unified;
