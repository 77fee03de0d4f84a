//! The NVIDIA device.
