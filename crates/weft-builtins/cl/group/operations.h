// The operations that reductions and scans combine values with.
#pragma once

#include "group.h"

#define OP_add(T, x, y) WRAPPING(T, x, +, y)
#define OP_mul(T, x, y) WRAPPING(T, x, *, y)
#define OP_min(T, x, y) least(x, y)
#define OP_max(T, x, y) greatest(x, y)
#define OP_and(T, x, y) (T)(x & y)
#define OP_or(T, x, y) (T)(x | y)
#define OP_xor(T, x, y) (T)(x ^ y)

// Signed overflow must wrap, so integers compute as unsigned ones, of 32 bits at least.
#define WRAPPING(T, x, OPERATOR, y) (T)(wrapping(x) OPERATOR wrapping(y))
#define INTEGER_HELPERS(T, WIDE, LOWEST, HIGHEST) \
    INLINE WIDE wrapping(T x) { return x; } \
    INLINE T least(T x, T y) { return y < x ? y : x; } \
    INLINE T greatest(T x, T y) { return x < y ? y : x; } \
    INLINE T lowest(T) { return LOWEST; } \
    INLINE T highest(T) { return HIGHEST; }
#define FLOAT_HELPERS(T) \
    INLINE T wrapping(T x) { return x; } \
    INLINE T least(T x, T y) { return fmin(x, y); } \
    INLINE T greatest(T x, T y) { return fmax(x, y); } \
    INLINE T lowest(T) { return -INFINITY; } \
    INLINE T highest(T) { return INFINITY; }

#pragma clang diagnostic ignored "-Wc23-extensions" // Unnamed parameters only choose the overload.
INTEGER_HELPERS(char, uint, CHAR_MIN, CHAR_MAX)
INTEGER_HELPERS(uchar, uint, 0, UCHAR_MAX)
INTEGER_HELPERS(short, uint, SHRT_MIN, SHRT_MAX)
INTEGER_HELPERS(ushort, uint, 0, USHRT_MAX)
INTEGER_HELPERS(int, uint, INT_MIN, INT_MAX)
INTEGER_HELPERS(uint, uint, 0, UINT_MAX)
INTEGER_HELPERS(long, ulong, LONG_MIN, LONG_MAX)
INTEGER_HELPERS(ulong, ulong, 0, ULONG_MAX)
EACH_FLOAT(FLOAT_HELPERS)

#define IDENTITY_add(T) (T)0
#define IDENTITY_mul(T) (T)1
#define IDENTITY_min(T) highest((T)0)
#define IDENTITY_max(T) lowest((T)0)
#define IDENTITY_and(T) (T)~0
#define IDENTITY_or(T) (T)0
#define IDENTITY_xor(T) (T)0

// Runs its body for each power of two below the size of a sub-group. Unrolled, it leaves only tests of constants.
#define FOR_EACH_STEP(step) UNROLLED for (uint step = 1; step < 64; step *= 2) if (step < __weft_lanes())

// Defines `reduce_OP` and `scan_OP` over a whole sub-group, which may be the short last one.
#define WHOLE_SUB_GROUP(T, OP) \
    INLINE T reduce_##OP(T x) { \
        __weft_converge(); \
        uint lane = __weft_lane(), size = get_sub_group_size(); \
        FOR_EACH_STEP(step) { \
            T other = from_lane(x, lane ^ step); \
            x = size == __weft_lanes() || (lane ^ step) < size ? OP_##OP(T, x, other) : x; \
        } \
        return from_lane(x, 0); \
    } \
    INLINE T scan_##OP(T x) { \
        __weft_converge(); \
        FOR_EACH_STEP(step) { \
            T before = from_lane(x, __weft_lane() - step); \
            x = __weft_lane() >= step ? OP_##OP(T, before, x) : x; \
        } \
        return x; \
    }

// Defines `PREFIX_logical_OP` on truth values, from the bitwise `PREFIX_OP`.
#define LOGICAL(PREFIX, OP) \
    BUILTIN int PREFIX##_logical_##OP(int predicate) { return PREFIX##_##OP((int)(predicate != 0)) & 1; }
#define EACH_BITWISE(M, ...) M(__VA_ARGS__, and) M(__VA_ARGS__, or) M(__VA_ARGS__, xor)
