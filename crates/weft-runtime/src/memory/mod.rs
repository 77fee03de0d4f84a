//! Buffers, images, pipes and shared virtual memory.

/// What a device implements to hold and move memory.
pub trait DeviceMemory: Send + Sync {}

/// The part of a context that concerns memory.
#[derive(Default)]
pub struct ContextMemory {}
