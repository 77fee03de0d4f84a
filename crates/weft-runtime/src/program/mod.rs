//! Programs and kernels.

/// What a device implements to load and launch code.
pub trait DeviceCode: Send + Sync {}
