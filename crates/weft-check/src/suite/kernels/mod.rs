//! Control flow, barriers and memory access inside kernels.

mod first;
