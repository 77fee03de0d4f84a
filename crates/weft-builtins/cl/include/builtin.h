// What every unit of built-in functions starts with.
//
// Define scalars only: the linker makes the overloads that no unit defines (see `src/overload.rs`).
// - A vector overload calls the scalar one for each element, and repeats scalar arguments.
// - A `private T *` parameter is an output, and serves every address space and width.
// - A `generic T *` parameter serves every address space.
#pragma once

#include "weft.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// A function of OpenCL C.
#define BUILTIN __attribute__((overloadable, always_inline))
// A function whose name is not mangled.
#define EXPORT __attribute__((always_inline))
// A helper of one unit.
#define INLINE static inline __attribute__((overloadable, always_inline))
// A rare path that stays a call. It may use no work-item primitive.
#define COLD __attribute__((overloadable, noinline, const))

#define UNROLLED _Pragma("unroll")

// Each `EACH_*(M, ...)` expands to `M(item, ...)` for its items.
#define EACH_SIGNED(M, ...) M(char, ##__VA_ARGS__) M(short, ##__VA_ARGS__) M(int, ##__VA_ARGS__) M(long, ##__VA_ARGS__)
#define EACH_UNSIGNED(M, ...) \
    M(uchar, ##__VA_ARGS__) M(ushort, ##__VA_ARGS__) M(uint, ##__VA_ARGS__) M(ulong, ##__VA_ARGS__)
#define EACH_INTEGER(M, ...) EACH_SIGNED(M, ##__VA_ARGS__) EACH_UNSIGNED(M, ##__VA_ARGS__)
#define EACH_FLOAT(M, ...) M(half, ##__VA_ARGS__) M(float, ##__VA_ARGS__) M(double, ##__VA_ARGS__)
#define EACH_SCALAR(M, ...) EACH_INTEGER(M, ##__VA_ARGS__) EACH_FLOAT(M, ##__VA_ARGS__)
#define EACH_WIDTH(M, ...) \
    M(2, ##__VA_ARGS__) M(3, ##__VA_ARGS__) M(4, ##__VA_ARGS__) M(8, ##__VA_ARGS__) M(16, ##__VA_ARGS__)
#define EACH_WRITE_SPACE(M, ...) \
    M(global, ##__VA_ARGS__) M(local, ##__VA_ARGS__) M(private, ##__VA_ARGS__) M(generic, ##__VA_ARGS__)
#define EACH_READ_SPACE(M, ...) EACH_WRITE_SPACE(M, ##__VA_ARGS__) M(constant, ##__VA_ARGS__)

// `M(type, signed type, unsigned type)`, all of one size.
#define EACH_INTEGER_WITH_TWINS(M) \
    M(char, char, uchar) M(uchar, char, uchar) M(short, short, ushort) M(ushort, short, ushort) \
    M(int, int, uint) M(uint, int, uint) M(long, long, ulong) M(ulong, long, ulong)
#define EACH_FLOAT_WITH_TWINS(M) M(half, short, ushort) M(float, int, uint) M(double, long, ulong)
#define EACH_SCALAR_WITH_TWINS(M) EACH_INTEGER_WITH_TWINS(M) EACH_FLOAT_WITH_TWINS(M)
