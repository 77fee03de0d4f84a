// The built-in functions that Clang does not declare. Programs see this header too, so it leaves no macro behind.
// A unit includes it before `builtin.h`, which enables `half`.

#define __WEFT_BUILTIN __attribute__((overloadable, convergent))

#define __WEFT_BOX_COPIES(TO, FROM) \
    __WEFT_BUILTIN event_t async_work_group_copy_2D2D(TO void *, size_t, const FROM void *, size_t, size_t, size_t, \
                                                      size_t, size_t, size_t, event_t); \
    __WEFT_BUILTIN event_t async_work_group_copy_3D3D(TO void *, size_t, const FROM void *, size_t, size_t, size_t, \
                                                      size_t, size_t, size_t, size_t, size_t, size_t, event_t);
__WEFT_BOX_COPIES(__local, __global)
__WEFT_BOX_COPIES(__global, __local)
#undef __WEFT_BOX_COPIES
__WEFT_BUILTIN void async_work_group_copy_fence(cl_mem_fence_flags);

#define __WEFT_COLLECTIVES(T, OP) \
    __WEFT_BUILTIN T work_group_reduce##OP(T); \
    __WEFT_BUILTIN T work_group_scan_inclusive##OP(T); \
    __WEFT_BUILTIN T work_group_scan_exclusive##OP(T);
#define __WEFT_INTEGER_COLLECTIVES(T) \
    __WEFT_COLLECTIVES(T, _mul) __WEFT_COLLECTIVES(T, _and) __WEFT_COLLECTIVES(T, _or) __WEFT_COLLECTIVES(T, _xor)
__WEFT_INTEGER_COLLECTIVES(int)
__WEFT_INTEGER_COLLECTIVES(uint)
__WEFT_INTEGER_COLLECTIVES(long)
__WEFT_INTEGER_COLLECTIVES(ulong)
__WEFT_COLLECTIVES(int, _logical_and)
__WEFT_COLLECTIVES(int, _logical_or)
__WEFT_COLLECTIVES(int, _logical_xor)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__WEFT_COLLECTIVES(half, _mul)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
__WEFT_COLLECTIVES(float, _mul)
__WEFT_COLLECTIVES(double, _mul)
#undef __WEFT_INTEGER_COLLECTIVES
#undef __WEFT_COLLECTIVES

#undef __WEFT_BUILTIN
