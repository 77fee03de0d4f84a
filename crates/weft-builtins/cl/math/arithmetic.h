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

#define BASICS(T) \
    /* Both values are evaluated, so it is never a branch. */ \
    INLINE T choose(bool condition, T yes, T no) { return condition ? yes : no; } \
    /* Fused where the processor can do that. Every error bound holds either way. */ \
    INLINE T multiply_add(T a, T b, T c) { \
        _Pragma("OPENCL FP_CONTRACT ON") return a * b + c; \
    }
BASICS(float)
BASICS(double)

// Within one last place, for a finite `x`. It keeps doubles out of the divider, where a root takes some 30 cycles.
INLINE float quick_root(float x) { return SQRT(x); }

INLINE double quick_root(double x) {
    if (!__weft_has_avx512()) return SQRT(x);
    double y = x86_rsqrt(x);
    // The estimate for zero is infinite.
    y = choose(y > 0x1p600, 0x1p600, y);
    double root = x * y, half_inverse = 0.5 * y, error = multiply_add(-root, half_inverse, 0.5);
    root = multiply_add(root, error, root);
    return multiply_add(multiply_add(-root, root, x), multiply_add(half_inverse, error, half_inverse), root);
}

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
