// The error and gamma functions.
#include "precision.h"

#include "generated/special.h"
#include "power.h"

BUILTIN T erf(T x) {
#if SINGLE
    float a = ABS(x), square = a * a;
    float result = at_most(a * (erf_numerator(square) / erf_denominator(square)), 1.0f);
    return COPYSIGN(SELECT(a > 3.92f, 1, result), x);
#else
    double a = at_most(ABS(x), 6.0);
    return COPYSIGN(moderate_expm1(a * (erf_numerator(a) / erf_denominator(a))), x);
#endif
}

BUILTIN T erfc(T x) {
    T a = at_most(ABS(x), (T)BY_PRECISION(10.5f, 27.5)), inverse = 1 / (a + 3);
    T scaled = erfc_polynomial(MAD(a + a, inverse, -1)) * inverse;
    // The exponential would magnify the rounding of the square.
    T square = a * a, shifted, r = reduce_by_ln_2(-square, &shifted) + FUSED(-a, a, square);
    T result = scale(scaled * exp_polynomial(r), shifted);
    return SELECT(a < EPSILON / 4, 1, SELECT(x < 0, 2 - result, result));
}

#if SINGLE
// Doubles spare these the extended arithmetic.
BUILTIN float tgamma(float x) { return tgamma((double)x); }
BUILTIN float lgamma(float x) { return lgamma((double)x); }
BUILTIN float lgamma_r(float x, private int *sign) { return lgamma_r((double)x, sign); }

#include __FILE_NAME__
#else

// Below this the recurrence serves, which gives every representable factorial exactly. Above, Stirling's series.
#define STIRLING_FROM 24

// `gamma(x)` for `|x| < STIRLING_FROM`, from `gamma(1 + r)` with `|r| <= 1/2`. Each factor is exact.
INLINE double gamma_by_recurrence(double x) {
    double n = RINT(x), r = x - n, product = 1;
    bool rising = n > 0;
    for (double k = SELECT(rising, 1, n), last = SELECT(rising, n - 1, 0); k <= last; k++) product *= r + k;
    double inverse = MAD(r, gamma_polynomial(r), 1);
    return SELECT(rising, product, 1) / SELECT(rising, inverse, inverse * product);
}

INLINE double stirling_remainder(double x) {
    double inverse = 1 / x;
    return inverse * stirling_polynomial(inverse * inverse);
}

// `gamma(x)` for `|x| >= STIRLING_FROM`. A negative `x` reflects before the scaling, which alone may overflow.
INLINE double gamma_by_stirling(double x) {
    double a = at_most(ABS(x), 200.0), low, high = extended_log2(a, true, &low);
    // The exponent is `a * (log2(a) - log2(e))`, and this subtraction keeps its error.
    double slope = high - LOG2_E;
    low += high - slope - LOG2_E - LOG2_E_REST;
    double n = RINT(a * (slope + low));
    double p = exp2_polynomial(MAD(a, low, FUSED(a, slope, -n))) * SQRT_TWO_PI;
    p = MAD(p, moderate_expm1(stirling_remainder(a)), p);
    double root = SQRT(a), shifted = SELECT(x < 0, -n, n) + EXPONENT_SHIFTER;
    if (!(x < 0)) return scale(p / root, shifted);
    // Beside a pole the reflection is huge: move its exponent to the scaling.
    int exponent;
    double reflected = frexp(PI / (sinpi(x) * root * p), &exponent);
    return COPYSIGN(scale(ABS(reflected), shifted + exponent), reflected);
}

INLINE bool is_pole(double x) { return x <= 0 && x == RINT(x); }

BUILTIN double tgamma(double x) {
    double result = ABS(x) < STIRLING_FROM ? gamma_by_recurrence(x) : gamma_by_stirling(x);
    return SELECT(is_pole(x), SELECT(x == 0, COPYSIGN((double)INFINITY, x), NAN), result);
}

INLINE double log_gamma(double x) {
    double a = ABS(x), n = RINT(x), r = x - n;
    if (n == 1 || n == 2) {
        // Around the two zeros, work with `gamma(x) - 1`.
        double excess = r * gamma_polynomial(r);
        return log1p((SELECT(n == 2, r, 0) - excess) / (1 + excess));
    }
    bool tiny = a < EPSILON, near = a < STIRLING_FROM && !tiny;
    double logarithm = log(near ? ABS(gamma_by_recurrence(x)) : a);
    if (a < STIRLING_FROM) return SELECT(tiny, -logarithm, logarithm);
    double result = MAD(a - 0.5, logarithm - 1, stirling_remainder(a) + (LN_SQRT_TWO_PI - 0.5));
    return x < 0 ? -log(ABS(sinpi(x)) * a * ONE_OVER_PI) - result : result;
}

BUILTIN double lgamma(double x) { return SELECT(is_pole(x), INFINITY, log_gamma(x)); }

BUILTIN double lgamma_r(double x, private int *sign) {
    *sign = is_pole(x) ? 0 : x < 0 && modulo_two(x) < 0 ? -1 : 1;
    return lgamma(x);
}
#endif
