// The primitives under the built-in functions. Each back end lowers them; all else is plain OpenCL C.
#pragma once

#define WEFT_CONST __attribute__((const))
#define WEFT_CONVERGENT __attribute__((convergent))

// Work-item queries. `dim` must be a literal from 0 to 2.
WEFT_CONST uint __weft_work_dim(void);
WEFT_CONST size_t __weft_global_id(uint dim);
WEFT_CONST size_t __weft_global_size(uint dim);
WEFT_CONST size_t __weft_global_offset(uint dim);
WEFT_CONST size_t __weft_local_id(uint dim);
WEFT_CONST size_t __weft_local_size(uint dim);
WEFT_CONST size_t __weft_enqueued_local_size(uint dim);
WEFT_CONST size_t __weft_group_id(uint dim);
WEFT_CONST size_t __weft_num_groups(uint dim);

// Orders local and global memory within the group.
WEFT_CONVERGENT void __weft_barrier(void);

// A sub-group is `__weft_lanes()` work-items, 64 at most, in a row of the linear local id; the last may be short.
// `__weft_lanes` becomes a constant. The others act on the lanes that reach the call together.
WEFT_CONST uint __weft_lanes(void);
WEFT_CONST uint __weft_lane(void);
WEFT_CONST uint __weft_sub_group_id(void);
WEFT_CONVERGENT ulong __weft_ballot(bool vote);
// `lane` is taken modulo `__weft_lanes()`. A lane that is off gives an unspecified value.
WEFT_CONVERGENT uint __weft_shuffle(uint value, uint lane);
WEFT_CONVERGENT void __weft_sub_group_barrier(void);
// Says that the whole sub-group is here. It starts each function that all its lanes must reach.
WEFT_CONVERGENT void __weft_converge(void);

// The address space behind a generic pointer. What is neither is global.
WEFT_CONST bool __weft_is_local(const generic void *pointer);
WEFT_CONST bool __weft_is_private(const generic void *pointer);

// The start of local memory, where the kernel's own variables lie, `KernelInfo::local_size` bytes of them.
WEFT_CONST local uchar *__weft_local_memory(void);
// Further local memory for work-group functions: one word for each sub-group of the group.
WEFT_CONST local ulong *__weft_group_scratch(void);

// The fields of `weft_abi::launch::Environment`.
WEFT_CONST global uchar *__weft_globals(void);
WEFT_CONST global uchar *__weft_printf_buffer(void);
WEFT_CONST global void *__weft_default_queue(void);
WEFT_CONST global void *__weft_parent(void);

// Whether `__builtin_fma` is one instruction. Becomes a constant.
WEFT_CONST bool __weft_has_fma(void);
// The same for halves.
WEFT_CONST bool __weft_has_half_fma(void);
// Whether the CPU has the two that follow: the sum of the products of two words' bytes. Becomes a constant.
WEFT_CONST bool __weft_has_dot(void);
WEFT_CONST uint __weft_each_signed_dot_uint(uint a, uint b);
WEFT_CONST uint __weft_each_unsigned_dot_uint(uint a, uint b);
// True if `rare` holds for this work-item, and maybe if it holds for one that runs beside it. A branch on it stays
// a branch in vector code, so `if (__weft_any(rare)) r = rare ? slow(x) : r;` costs one test where nothing is rare.
WEFT_CONST bool __weft_any(bool rare);
// A counter that never goes back.
ulong __weft_clock(void);

// `weft_abi::launch::ImageDescriptor`.
typedef struct {
    global uchar *data;
    ulong row_pitch, slice_pitch;
    uint width, height, depth, array_size;
    uint format, mip_levels;
    ulong textures[10];
} weft_image;

// `image->format`, which becomes a constant in a variant that knows it.
WEFT_CONST uint __weft_image_format(const global weft_image *image);
