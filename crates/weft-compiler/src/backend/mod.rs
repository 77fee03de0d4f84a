//! From one isolated kernel to code for a device.

pub mod cpu;
pub mod gpu;
