// Functions whose result needs no approximation: rounding, comparing, and taking numbers apart.
#include "precision.h"

BUILTIN T fabs(T x) { return ABS(x); }
BUILTIN T copysign(T x, T y) { return COPYSIGN(x, y); }
BUILTIN T ceil(T x) { return __builtin_elementwise_ceil(x); }
BUILTIN T floor(T x) { return FLOOR(x); }
BUILTIN T rint(T x) { return RINT(x); }
BUILTIN T trunc(T x) { return TRUNC(x); }
// Adding a whole half would carry the number just below 1/2 up to 1.
BUILTIN T round(T x) { return TRUNC(x + COPYSIGN(0.5f - EPSILON / 4, x)); }
BUILTIN T mad(T a, T b, T c) { return MAD(a, b, c); }
BUILTIN T nan(BITS code) { return FROM_BITS(TO_BITS(INFINITY) | (FRACTION_MASK + 1) >> 1 | (code & FRACTION_MASK)); }

BUILTIN T fmax(T x, T y) { return BY_PRECISION(__builtin_fmaxf, __builtin_fmax)(x, y); }
BUILTIN T fmin(T x, T y) { return BY_PRECISION(__builtin_fminf, __builtin_fmin)(x, y); }
BUILTIN T maxmag(T x, T y) { return SELECT(ABS(x) > ABS(y), x, SELECT(ABS(y) > ABS(x), y, fmax(x, y))); }
BUILTIN T minmag(T x, T y) { return SELECT(ABS(x) < ABS(y), x, SELECT(ABS(y) < ABS(x), y, fmin(x, y))); }
BUILTIN T fdim(T x, T y) { return SELECT(x <= y, 0, x - y); }

BUILTIN T fract(T x, private T *whole) {
    *whole = FLOOR(x);
    T fraction = at_most(x - *whole, 1 - EPSILON / 2);
    return SELECT(x == 0 || ABS(x) == INFINITY, COPYSIGN((T)0, x), fraction);
}

BUILTIN T modf(T x, private T *whole) {
    *whole = TRUNC(x);
    return COPYSIGN(SELECT(ABS(x) == INFINITY, 0, x - *whole), x);
}

INLINE bool has_exponent(T x) { return x != 0 && ABS(x) < INFINITY; }

BUILTIN T frexp(T x, private int *exponent) {
    bool denormal = ABS(x) < SMALLEST_NORMAL;
    BITS bits = TO_BITS(x * SELECT(denormal, 0x1p60f, 1));
    int field = (bits & ~SIGN_MASK) >> FRACTION_WIDTH;
    *exponent = has_exponent(x) ? field - (denormal ? BIAS + 59 : BIAS - 1) : 0;
    return SELECT(has_exponent(x), FROM_BITS((bits & (SIGN_MASK | FRACTION_MASK)) | TO_BITS(0.5f)), x);
}

BUILTIN int ilogb(T x) {
    int exponent;
    frexp(x, &exponent);
    return has_exponent(x) ? exponent - 1 : x == 0 ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : INT_MAX;
}

BUILTIN T logb(T x) { return SELECT(has_exponent(x), ilogb(x), SELECT(x == 0, -INFINITY, x * x)); }

// Three factors span the whole range. A factor is 1 unless those after it are so far from 1 that an inexact step
// makes the result vanish: nothing is rounded twice.
BUILTIN T ldexp(T x, int n) {
    if (__weft_has_avx512()) return x86_scale(x, (T)n);
    const int step = BIAS - FRACTION_WIDTH - 2;
    T factors[3];
    for (int i = 0; i < 3; i++) {
        int part = __builtin_elementwise_min(__builtin_elementwise_max(n, -step), step);
        factors[i] = FROM_BITS((BITS)(part + BIAS) << FRACTION_WIDTH);
        n -= part;
    }
    return x * factors[2] * factors[1] * factors[0];
}

BUILTIN T nextafter(T x, T y) {
    T next = FROM_BITS(TO_BITS(x) + ((x < y) == (x > 0) ? 1 : -1));
    next = SELECT(x == 0, FROM_BITS((TO_BITS(y) & SIGN_MASK) | 1), next);
    return SELECT(x < y || x > y, next, SELECT(x == y, y, x + y));
}

#if SINGLE
#include __FILE_NAME__
#endif
