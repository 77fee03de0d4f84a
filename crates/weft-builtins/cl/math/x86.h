// Instructions of x86 that save a maths function some steps, and its rare path. The CPU back end lowers them.
#pragma once

#include "builtin.h"

// Within 2^-11 for a normal number. With AVX-512, within 2^-14 for every number. Not on the GPU.
WEFT_CONST float __weft_each_rsqrt(float x);

// Becomes a constant. The functions below need it to be true.
WEFT_CONST bool __weft_has_avx512(void);

#define AVX512(T) \
    WEFT_CONST T __weft_each_scale_##T(T x, T n); \
    WEFT_CONST T __weft_each_exponent_##T(T x); \
    WEFT_CONST T __weft_each_significand_##T(T x); \
    /* `x * 2^n`, rounded once. */ \
    INLINE T x86_scale(T x, T n) { return __weft_each_scale_##T(x, n); } \
    /* `logb(x)`. */ \
    INLINE T x86_exponent(T x) { return __weft_each_exponent_##T(x); } \
    /* `x / 2^logb(x)`. It is 1 for zero and infinity, and NaN below zero. */ \
    INLINE T x86_significand(T x) { return __weft_each_significand_##T(x); }
AVX512(float)
AVX512(double)
