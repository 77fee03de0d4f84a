// Instructions of x86 that save a maths function some steps, and its rare path. The CPU back end lowers them.
#pragma once

#include "builtin.h"

// Becomes a constant. All that follows needs it to be true, except `x86_rsqrt` of a float, which every CPU target has.
WEFT_CONST bool __weft_has_avx512(void);

#define UNARY_INSTRUCTION(T, name) \
    WEFT_CONST T __weft_each_##name##_##T(T x); \
    INLINE T x86_##name(T x) { return __weft_each_##name##_##T(x); }

#define INSTRUCTIONS(T) \
    /* Estimates within 2^-14. Without AVX-512, within 2^-11 and for normal numbers only. */ \
    UNARY_INSTRUCTION(T, rsqrt) \
    UNARY_INSTRUCTION(T, reciprocal) \
    /* `logb(x)`. */ \
    UNARY_INSTRUCTION(T, exponent) \
    /* `x / 2^logb(x)`. It is 1 for zero and infinity, and NaN below zero. */ \
    UNARY_INSTRUCTION(T, significand) \
    /* `x * 2^floor(n)`, rounded once. */ \
    WEFT_CONST T __weft_each_scale_##T(T x, T n); \
    INLINE T x86_scale(T x, T n) { return __weft_each_scale_##T(x, n); }
INSTRUCTIONS(float)
INSTRUCTIONS(double)

// The one of 16 literals that the low four bits of `index` choose. Merging two calls would make variables of them.
#define FOUR_DOUBLES double, double, double, double
WEFT_CONST __attribute__((nomerge)) double __weft_each_lookup(double index, FOUR_DOUBLES, FOUR_DOUBLES, FOUR_DOUBLES,
                                                              FOUR_DOUBLES);
