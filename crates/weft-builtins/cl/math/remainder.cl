// Exact remainders.
#include "precision.h"

#if SINGLE
// Splits a positive, finite double into an integer and the exponent field that scales it.
INLINE ulong significand_of(double x, private int *field) {
    *field = __builtin_elementwise_max((int)(as_ulong(x) >> 52), 1);
    return as_ulong(x) - ((ulong)(*field - 1) << 52);
}

// `fmod(a, b)` by long division, for arguments without a sign.
static COLD double long_remainder(double a, double b) {
    if (!(a < INFINITY && b > 0)) return NAN;
    if (a < b) return a;
    int a_field, b_field;
    ulong divisor = significand_of(b, &b_field), rest = significand_of(a, &a_field) % divisor;
    // A float leaves room for more digits in each step.
    int left = a_field - b_field;
    while (left > 0) {
        int dropped = __builtin_ctzl(rest | divisor), step = __builtin_elementwise_min(left, 11 + dropped);
        rest = (rest >> dropped << step) % (divisor >> dropped) << dropped;
        left -= step;
    }
    return (double)(long)rest * 0x1p-52 * as_double((ulong)b_field << 52);
}
#endif

// `fmod(a, b)` for arguments without a sign, and the quotient, of which the low seven bits are right.
INLINE T divide_with_remainder(T a, T b, private T *quotient) {
    T estimate = a / b;
    bool long_quotient = !(estimate < BY_PRECISION(0x1p22f, 0x1p30));
    if (RARELY(long_quotient)) {
        a = long_quotient ? (T)long_remainder((double)a, 128.0 * b) : a;
        estimate = a / b;
    }
    // The division may have rounded up to an integer.
    T whole = TRUNC(estimate), rest = SELECT(a < b, a, fma(-whole, b, a));
    *quotient = SELECT(rest < 0, whole - 1, whole);
    return SELECT(rest < 0, rest + b, rest);
}

BUILTIN T fmod(T x, T y) {
    T quotient;
    return COPYSIGN(divide_with_remainder(ABS(x), ABS(y), &quotient), x);
}

BUILTIN T remquo(T x, T y, private int *low_bits) {
    T b = ABS(y), quotient, rest = divide_with_remainder(ABS(x), b, &quotient);
    int count = SELECT(rest == rest, quotient, 0);
    bool up = rest > b - rest || (rest == b - rest && count & 1);
    count = (count + up) & 127;
    *low_bits = has_sign(x) != has_sign(y) ? -count : count;
    return times_sign(SELECT(up, rest - b, rest), x);
}

BUILTIN T remainder(T x, T y) {
    int low_bits;
    return remquo(x, y, &low_bits);
}

#if SINGLE
#include __FILE_NAME__
#endif
