//! Programs, kernel objects, launches, command buffers and the kernel cache.
