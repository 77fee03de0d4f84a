//! The OpenCL C built-in functions, as bitcode.
