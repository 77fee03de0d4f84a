// The built-in functions that Clang does not declare. Programs see this header too, so it leaves no macro behind.
// A unit includes it before `builtin.h`, which enables `half`.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define __WEFT_BUILTIN __attribute__((overloadable, convergent))

// cl_khr_extended_async_copies, cl_khr_async_work_group_copy_fence
#define __WEFT_BOX_COPIES(TO, FROM) \
    __WEFT_BUILTIN event_t async_work_group_copy_2D2D(TO void *, size_t, const FROM void *, size_t, size_t, size_t, \
                                                      size_t, size_t, size_t, event_t); \
    __WEFT_BUILTIN event_t async_work_group_copy_3D3D(TO void *, size_t, const FROM void *, size_t, size_t, size_t, \
                                                      size_t, size_t, size_t, size_t, size_t, size_t, event_t);
__WEFT_BOX_COPIES(__local, __global)
__WEFT_BOX_COPIES(__global, __local)
__WEFT_BUILTIN void async_work_group_copy_fence(cl_mem_fence_flags);

// cl_khr_work_group_uniform_arithmetic
#define __WEFT_COLLECTIVES(GROUP, T, OP) \
    __WEFT_BUILTIN T GROUP##_reduce##OP(T); \
    __WEFT_BUILTIN T GROUP##_scan_inclusive##OP(T); \
    __WEFT_BUILTIN T GROUP##_scan_exclusive##OP(T);
#define __WEFT_INTEGER_COLLECTIVES(T) \
    __WEFT_COLLECTIVES(work_group, T, _mul) __WEFT_COLLECTIVES(work_group, T, _and) \
    __WEFT_COLLECTIVES(work_group, T, _or) __WEFT_COLLECTIVES(work_group, T, _xor)
__WEFT_INTEGER_COLLECTIVES(int)
__WEFT_INTEGER_COLLECTIVES(uint)
__WEFT_INTEGER_COLLECTIVES(long)
__WEFT_INTEGER_COLLECTIVES(ulong)
__WEFT_COLLECTIVES(work_group, int, _logical_and)
__WEFT_COLLECTIVES(work_group, int, _logical_or)
__WEFT_COLLECTIVES(work_group, int, _logical_xor)
__WEFT_COLLECTIVES(work_group, half, _mul)
__WEFT_COLLECTIVES(work_group, float, _mul)
__WEFT_COLLECTIVES(work_group, double, _mul)

// cl_intel_subgroups, with its _char, _short and _long, and cl_intel_subgroup_local_block_io
#define __WEFT_EACH_WIDTH(M, T) M(T) M(T##2) M(T##3) M(T##4) M(T##8) M(T##16)
#define __WEFT_SHUFFLES(T) \
    __WEFT_BUILTIN T intel_sub_group_shuffle(T, uint); \
    __WEFT_BUILTIN T intel_sub_group_shuffle_xor(T, uint); \
    __WEFT_BUILTIN T intel_sub_group_shuffle_up(T, T, uint); \
    __WEFT_BUILTIN T intel_sub_group_shuffle_down(T, T, uint);
#define __WEFT_BROADCAST(T) __WEFT_BUILTIN T intel_sub_group_broadcast(T, uint);
#define __WEFT_NARROW(T) \
    __WEFT_EACH_WIDTH(__WEFT_SHUFFLES, T) __WEFT_EACH_WIDTH(__WEFT_BROADCAST, T) \
    __WEFT_COLLECTIVES(intel_sub_group, T, _add) __WEFT_COLLECTIVES(intel_sub_group, T, _min) \
    __WEFT_COLLECTIVES(intel_sub_group, T, _max)
__WEFT_NARROW(char)
__WEFT_NARROW(uchar)
__WEFT_NARROW(short)
__WEFT_NARROW(ushort)
__WEFT_EACH_WIDTH(__WEFT_SHUFFLES, int)
__WEFT_EACH_WIDTH(__WEFT_SHUFFLES, uint)
__WEFT_EACH_WIDTH(__WEFT_SHUFFLES, float)
__WEFT_SHUFFLES(long)
__WEFT_SHUFFLES(ulong)
__WEFT_SHUFFLES(half)
__WEFT_SHUFFLES(double)

#ifdef __opencl_c_read_write_images
#define __WEFT_READ_WRITE_BLOCK(SUFFIX, VECTOR) \
    __WEFT_BUILTIN VECTOR intel_sub_group_block_read##SUFFIX(__read_write image2d_t, int2); \
    __WEFT_BUILTIN void intel_sub_group_block_write##SUFFIX(__read_write image2d_t, int2, VECTOR);
#else
#define __WEFT_READ_WRITE_BLOCK(SUFFIX, VECTOR)
#endif
#define __WEFT_BLOCK(SUFFIX, T, VECTOR) \
    __WEFT_BUILTIN VECTOR intel_sub_group_block_read##SUFFIX(const __global T *); \
    __WEFT_BUILTIN VECTOR intel_sub_group_block_read##SUFFIX(const __local T *); \
    __WEFT_BUILTIN VECTOR intel_sub_group_block_read##SUFFIX(__read_only image2d_t, int2); \
    __WEFT_BUILTIN void intel_sub_group_block_write##SUFFIX(__global T *, VECTOR); \
    __WEFT_BUILTIN void intel_sub_group_block_write##SUFFIX(__local T *, VECTOR); \
    __WEFT_BUILTIN void intel_sub_group_block_write##SUFFIX(__write_only image2d_t, int2, VECTOR); \
    __WEFT_READ_WRITE_BLOCK(SUFFIX, VECTOR)
#define __WEFT_BLOCKS(SUFFIX, T) \
    __WEFT_BLOCK(SUFFIX, T, T) __WEFT_BLOCK(SUFFIX##2, T, T##2) \
    __WEFT_BLOCK(SUFFIX##4, T, T##4) __WEFT_BLOCK(SUFFIX##8, T, T##8)
__WEFT_BLOCKS(, uint)
__WEFT_BLOCKS(_ui, uint)
__WEFT_BLOCKS(_ul, ulong)
__WEFT_BLOCKS(_us, ushort)
__WEFT_BLOCKS(_uc, uchar)
__WEFT_BLOCK(_us16, ushort, ushort16)
__WEFT_BLOCK(_uc16, uchar, uchar16)

#undef __WEFT_BLOCK
#undef __WEFT_BLOCKS
#undef __WEFT_BOX_COPIES
#undef __WEFT_BROADCAST
#undef __WEFT_BUILTIN
#undef __WEFT_COLLECTIVES
#undef __WEFT_EACH_WIDTH
#undef __WEFT_INTEGER_COLLECTIVES
#undef __WEFT_NARROW
#undef __WEFT_READ_WRITE_BLOCK
#undef __WEFT_SHUFFLES
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
