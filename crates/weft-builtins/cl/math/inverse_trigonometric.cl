// Inverse sine, cosine and tangent, in radians and in half turns.
#include "precision.h"

#include "generated/circular.h"

// Each helper takes `half_turn`, which is pi or 1, and so chooses the unit.
INLINE T from_radians(T angle, T half_turn) { return half_turn == 1 ? angle * ONE_OVER_PI : angle; }

// `asin(a)` for `a <= 1/2`, and `acos(a) / 2` above.
INLINE T reduced_arcsine(T a, T half_turn) {
    bool high = a > 0.5f;
    T square = SELECT(high, MAD(a, -0.5f, 0.5f), a * a), s = SELECT(high, quick_root(square), a);
    return from_radians(MAD(s * square, asin_polynomial(square), s), half_turn);
}

INLINE T arcsine(T x, T half_turn) {
    T angle = reduced_arcsine(ABS(x), half_turn);
    return COPYSIGN(SELECT(ABS(x) > 0.5f, MAD(angle, -2, half_turn / 2), angle), x);
}

INLINE T arccosine(T x, T half_turn) {
    T angle = COPYSIGN(reduced_arcsine(ABS(x), half_turn), x);
    return SELECT(ABS(x) > 0.5f, MAD(angle, 2, SELECT(x < 0, half_turn, 0)), half_turn / 2 - angle);
}

// `atan(ratio)`, or `atan(1 / ratio)` if `steep`, for a ratio from 0 to 1.
INLINE T reduced_arctangent(T ratio, bool steep, T half_turn) {
    T square = ratio * ratio, angle = from_radians(MAD(ratio * square, atan_polynomial(square), ratio), half_turn);
    // The diagonal is exact in half turns.
    if (half_turn == 1) angle = SELECT(ratio == 1, 0.25f, angle);
    // What rounding added to pi/2. Without it results above 1 pass one ulp, which programs' own tests notice.
    T excess = half_turn == 1 ? 0 : BY_PRECISION(4.37113883e-8f, -6.123233995736766e-17);
    return SELECT(steep, half_turn / 2 - (angle + excess), angle);
}

INLINE T arctangent(T x, T half_turn) {
    T a = ABS(x);
    return COPYSIGN(reduced_arctangent(SELECT(a > 1, 1 / a, a), a > 1, half_turn), x);
}

INLINE T angle_of_point(T y, T x, T half_turn) {
    T rise = ABS(y), run = ABS(x);
    bool steep = rise > run;
    T ratio = SELECT(steep, run, rise) / SELECT(steep, rise, run);
    T angle = reduced_arctangent(ratio, steep, half_turn);
    // Two zeros or two infinities.
    bool undefined = ratio != ratio;
    if (RARELY(undefined)) angle = SELECT(undefined && rise == run, SELECT(run == 0, 0, half_turn / 4), angle);
    return COPYSIGN(SELECT(has_sign(x), half_turn - angle, angle), y);
}

BUILTIN T asin(T x) { return arcsine(x, PI); }
BUILTIN T acos(T x) { return arccosine(x, PI); }
BUILTIN T atan(T x) { return arctangent(x, PI); }
BUILTIN T atan2(T y, T x) { return angle_of_point(y, x, PI); }
BUILTIN T asinpi(T x) { return arcsine(x, (T)1); }
BUILTIN T acospi(T x) { return arccosine(x, (T)1); }
BUILTIN T atanpi(T x) { return arctangent(x, (T)1); }
BUILTIN T atan2pi(T y, T x) { return angle_of_point(y, x, (T)1); }

#if SINGLE
#include __FILE_NAME__
#endif
