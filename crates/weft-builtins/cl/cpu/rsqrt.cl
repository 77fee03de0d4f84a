// Roots from the processor's estimate: a square root and a division take six times as long.
#include "../math/arithmetic.h"

// With `e = 1 - x * y^2`, the root is `y / sqrt(1 - e)`, and `rsqrt` sums that series. `e` is not small for
// zero, infinity, a negative number, or one that the estimate does not cover.

BUILTIN float rsqrt(float x) {
    float y = __weft_each_rsqrt(x), e = multiply_add(-x * y, y, 1.0f);
    float step = y * e;
    if (__weft_has_avx512()) {
        float result = multiply_add(step, 0.5f, y);
        return e == e ? result : y;
    }
    float result = multiply_add(step, multiply_add(e, 0.375f, 0.5f), y);
    bool unusual = !(step > -INFINITY);
    if (RARELY(unusual)) result = unusual ? 1 / SQRT(x) : result;
    return result;
}

BUILTIN float native_sqrt(float x) {
    if (!__weft_has_avx512()) return SQRT(x);
    float y = __weft_each_rsqrt(x), root = x * y, result = multiply_add(multiply_add(-root, root, x), 0.5f * y, root);
    // Zero and infinity are their own roots.
    return root != root && y == y ? x : result;
}

BUILTIN double rsqrt(double x) {
    double y = __weft_each_rsqrt(x), e = multiply_add(-x * y, y, 1.0);
    double series = multiply_add(multiply_add(multiply_add(e, 63.0 / 256, 35.0 / 128), e, 5.0 / 16), e, 3.0 / 8);
    double result = multiply_add(y * e, multiply_add(series, e, 0.5), y);
    bool unusual = !(ABS(e) < 0x1p-10);
    if (RARELY(unusual)) result = unusual ? 1 / SQRT(x) : result;
    return result;
}
