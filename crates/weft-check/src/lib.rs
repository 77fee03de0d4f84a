//! Black-box tests of any OpenCL platform.
