//! Platforms, devices, contexts, queues and events, and the driver as a guest in its host.

mod device_enqueue;
mod devices;
mod events;
mod forks;
mod guest;
mod limits;
mod queues;
mod scale;
pub(super) mod support;
