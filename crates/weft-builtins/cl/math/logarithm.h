// The steps of a logarithm: split the argument into `m * 2^e`, and approximate at `m - 1`.
#include "generated/logarithms.h"

// Returns `m`, from sqrt(1/2) to sqrt(2) whatever `x` is. `e` is right for a positive, normal `x`.
INLINE T split_normal(T x, private T *e) {
    BITS offset = TO_BITS(x) - TO_BITS(SQRT_HALF);
#if SINGLE
    *e = (int)offset >> FRACTION_WIDTH;
#else
    // Only AVX-512 converts 64-bit integers, or shifts them with their sign.
    *e = FROM_BITS((offset + TO_BITS(1)) >> FRACTION_WIDTH | TO_BITS(0x1p52)) - (0x1p52 + BIAS);
#endif
    return FROM_BITS((offset & FRACTION_MASK) + TO_BITS(SQRT_HALF));
}

// The same for any `x`. Where the logarithm is infinite, so is `e`; where it is NaN, `e` or `m` is.
INLINE T split(T x, private T *e) {
    if (__weft_has_avx512()) {
        T whole = x86_significand(x), exponent = x86_exponent(x);
        bool high = whole >= 2 * SQRT_HALF;
        *e = SELECT(high, exponent + 1, exponent);
        return SELECT(high, whole * 0.5f, whole);
    }
    T m = split_normal(x, e);
    bool unusual = TO_BITS(x) - TO_BITS(SMALLEST_NORMAL) > TO_BITS(LARGEST) - TO_BITS(SMALLEST_NORMAL);
    if (RARELY(unusual)) {
        T raised_e, raised_m = split_normal(x * 0x1p60f, &raised_e);
        T limit = SELECT(x == 0, -INFINITY, SELECT(x > 0, INFINITY, NAN));
        *e = SELECT(unusual, SELECT(x > 0 && x < 1, raised_e - 60, limit), *e);
        m = SELECT(unusual, raised_m, m);
    }
    return m;
}

// `log(1 + f) - f + addend`, for `1 + f` in the range of `m`.
INLINE T log_tail(T f, T addend) {
#if SINGLE
    return MAD(f * f, log_polynomial(f), addend);
#else
    T s = f / (f + 2), square = s * s;
    return MAD(s, MAD(square, log_polynomial(square), -f), addend);
#endif
}
