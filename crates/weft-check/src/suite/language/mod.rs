//! OpenCL C, C++ for OpenCL and SPIR-V, as the front ends must accept or refuse them.

mod cpp;
mod nesting;
mod opencl_c;
mod printf;
mod spirv;
mod spirv_extensions;
mod sycl;
