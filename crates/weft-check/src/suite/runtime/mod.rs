//! Platforms, devices, contexts, queues and events, and the driver as a guest in its host.
