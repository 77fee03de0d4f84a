// run: portable
// check: @version = ...i32 120
// not: @has_generic
// run: portable
// options: -cl-std=CL3.1 -Werror
// check: @version = ...i32 310
// check: @has_generic
#if defined(__NVPTX__) || defined(__PTX__) || defined(__CUDA_ARCH__) || CL_VERSION_3_1 != 310
#error the triple shows
#endif
constant int version = __OPENCL_C_VERSION__;
#ifdef __opencl_c_generic_address_space
constant int has_generic = 1;
#endif
