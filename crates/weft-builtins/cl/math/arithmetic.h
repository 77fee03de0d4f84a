// Operations that the maths functions share, whatever their precision.
#pragma once

#include "builtin.h"
#include "generated/constants.h"
#include "x86.h"

// Guards a fix-up for unusual arguments. The fix-up must leave other work-items' values as they are.
#define RARELY(condition) __builtin_expect(__weft_any(condition), false)

// Instructions, where calling the built-in function of the same name would load another unit.
#define ABS __builtin_elementwise_abs
#define COPYSIGN __builtin_elementwise_copysign
#define FLOOR __builtin_elementwise_floor
#define RINT __builtin_elementwise_rint
#define SQRT __builtin_elementwise_sqrt
#define TRUNC __builtin_elementwise_trunc

// Fused where the processor can do that. Every error bound holds either way.
#define MULTIPLY_ADD(T) \
    INLINE T multiply_add(T a, T b, T c) { \
        _Pragma("OPENCL FP_CONTRACT ON") return a * b + c; \
    }
MULTIPLY_ADD(float)
MULTIPLY_ADD(double)

INLINE double high_half(double x) { return as_double(as_ulong(x) & ~0ul << 27); }

// Like `fma`, for a sum that cancels the product's leading bits. Without the instruction it is much cheaper than
// `fma`, but may be off in the last place and gives NaN for infinite doubles.
INLINE float fused(float a, float b, float c) {
    return __weft_has_fma() ? multiply_add(a, b, c) : (float)((double)a * b + c);
}

INLINE double fused(double a, double b, double c) {
    if (__weft_has_fma()) return multiply_add(a, b, c);
    // Dekker's product and Knuth's sum, each with its rounding error.
    double a_high = high_half(a), a_low = a - a_high, b_high = high_half(b), b_low = b - b_high;
    double product = a * b, sum = product + c, absorbed = sum - product;
    double product_error = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
    double error = (product - (sum - absorbed)) + (c - absorbed) + product_error;
    return error == 0 ? sum : sum + error;
}
