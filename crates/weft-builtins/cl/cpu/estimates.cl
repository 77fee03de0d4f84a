// Roots and quotients from the processor's estimates, which take a fraction of the exact instructions' time.
#include "../math/arithmetic.h"

// With `e = 1 - x * y^2` the reciprocal root is `y / sqrt(1 - e)`, and `rsqrt` sums that series. `e` is not small for
// zero, infinity, a negative number, or one that the estimate does not cover.

BUILTIN float rsqrt(float x) {
    float y = x86_rsqrt(x), e = multiply_add(-x * y, y, 1.0f), step = y * e;
    if (__weft_has_avx512()) return choose(e == e, multiply_add(step, 0.5f, y), y);
    float result = multiply_add(step, multiply_add(e, 0.375f, 0.5f), y);
    bool unusual = !(step > -INFINITY);
    if (RARELY(unusual)) result = choose(unusual, 1 / SQRT(x), result);
    return result;
}

BUILTIN double rsqrt(double x) {
    bool wide = __weft_has_avx512();
    double y = wide ? x86_rsqrt(x) : x86_rsqrt((float)x), e = multiply_add(-x * y, y, 1.0);
    double last = wide ? 35.0 / 128 : multiply_add(e, 63.0 / 256, 35.0 / 128);
    double series = multiply_add(multiply_add(multiply_add(last, e, 5.0 / 16), e, 3.0 / 8), e, 0.5);
    double result = multiply_add(y * e, series, y);
    if (wide) return choose(e == e, result, y);
    bool unusual = !(ABS(e) < 0x1p-10);
    if (RARELY(unusual)) result = choose(unusual, 1 / SQRT(x), result);
    return result;
}

BUILTIN float native_sqrt(float x) {
    if (!__weft_has_avx512()) return SQRT(x);
    float y = x86_rsqrt(x), root = x * y, result = multiply_add(multiply_add(-root, root, x), 0.5f * y, root);
    // Zero and infinity are their own roots.
    return choose(root != root && y == y, x, result);
}

BUILTIN float native_divide(float x, float y) {
    if (!__weft_has_avx512()) return x / y;
    float inverse = x86_reciprocal(y), estimate = x * inverse;
    float result = multiply_add(multiply_add(-estimate, y, x), inverse, estimate);
    return choose(result == result, result, estimate);
}

BUILTIN float native_recip(float x) { return native_divide(1.0f, x); }
