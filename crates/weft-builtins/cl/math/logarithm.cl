// Logarithms and inverse hyperbolic functions.
#include "precision.h"

#include "logarithm.h"

BUILTIN T log(T x) {
    T e, f = split(x, &e) - 1;
    return MAD(e, LN_2, log_tail(f, f));
}

BUILTIN T log2(T x) {
    T e, f = split(x, &e) - 1;
    return MAD(log_tail(f, f), LOG2_E, e);
}

// More exact than it need be: programs count digits with it, and expect integers for powers of ten.
BUILTIN T log10(T x) {
    T e, f = split(x, &e) - 1;
    T small = MAD(log_tail(f, f * (LOG10_E_REST / LOG10_E)), LOG10_E, e * LOG10_2_LOW);
    return MAD(e, LOG10_2_HIGH, MAD(f, LOG10_E, small));
}

// `log(1 + x) + doublings * log(2)`.
INLINE T log_of_successor(T x, T doublings) {
    T sum = 1 + x, e, m = split_normal(sum, &e);
    // Near 0, `x` itself is the reduced argument. Elsewhere, make up for the rounding of the sum.
    T f = SELECT(e == 0, x, m - 1), lost = SELECT(e == 0, 0, (x - (sum - 1)) / sum);
    e += doublings;
    T result = MAD(e, LN_2_HIGH, f + log_tail(f, MAD(e, LN_2_LOW, lost)));
    bool unusual = !(x > -1 && x < INFINITY);
    if (RARELY(unusual)) result = SELECT(unusual, SELECT(x == -1, -INFINITY, SELECT(x > 0, x, NAN)), result);
    return result;
}

BUILTIN T log1p(T x) { return COPYSIGN(log_of_successor(x, (T)0), x); }

// From here on, both `asinh(x)` and `acosh(x)` round to `log(2x)`.
#define ASYMPTOTIC BY_PRECISION(0x1p30f, 0x1p60)

BUILTIN T asinh(T x) {
    T a = ABS(x), near = a + a * a / (1 + quick_root(MAD(a, a, 1)));
    bool far = a > ASYMPTOTIC;
    return COPYSIGN(log_of_successor(SELECT(far, a, near), SELECT(far, 1, 0)), x);
}

BUILTIN T acosh(T x) {
    T t = SELECT(x < 1, NAN, x - 1), near = t + quick_root(MAD(t, t, t + t));
    bool far = x > ASYMPTOTIC;
    return log_of_successor(SELECT(far, x, near), SELECT(far, 1, 0));
}

BUILTIN T atanh(T x) {
    T a = ABS(x);
    return COPYSIGN(0.5f * log_of_successor((a + a) / (1 - a), (T)0), x);
}

#if SINGLE
#include __FILE_NAME__
#endif
