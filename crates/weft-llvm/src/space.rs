//! SPIR's numbers for OpenCL's address spaces, which all of Weft's IR has until the GPU's back end renumbers it.

pub const PRIVATE: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const CONSTANT: u32 = 2;
pub const LOCAL: u32 = 3;
pub const GENERIC: u32 = 4;
