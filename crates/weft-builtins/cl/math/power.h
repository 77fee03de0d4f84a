// A logarithm with more bits than `T` holds, since a power multiplies its error by the exponent.
#include "exponential.h"
#include "logarithm.h"

// `log2(x)` as the sum of the result and `low`, which is finite and may reach a hundredth of the result.
// `precise` adds some six bits to a double.
INLINE T extended_log2(T x, bool precise, private T *low) {
    T e, m = split(x, &e), f = m - 1;
    // With s = f / (2 + f), log(m) is 2s + 2s^3/3 + ..., and `residual` measures the error of the quotient.
    T s = f / (m + 1), square = s * s, residual = FUSED(-s, f, MAD(s, -2, f));
    // The series' slope over the divisor is LOG2_E / (1 + s).
    T slope = MAD(s, -LOG2_E, LOG2_E);
#if !SINGLE
    slope = MAD(slope, square, slope);
#endif
    T high = MAD(s, 2 * LOG2_E, e), error = MAD(residual, slope, FUSED(s, 2 * LOG2_E, e - high));
    T rest = MAD(s, pow_polynomial(square), error);
#if !SINGLE
    if (RARELY(precise)) {
        T cube = s * square, cube_error = MAD(s, FUSED(s, s, -square), FUSED(s, square, -cube));
        T term = cube * CUBIC_TERM, term_error = MAD(cube_error, CUBIC_TERM, FUSED(cube, CUBIC_TERM, -term));
        T small = MAD(s, 2 * LOG2_E_REST, error + term_error), sum = high + term;
        small = MAD(cube, MAD(square, precise_pow_polynomial(square), CUBIC_TERM_REST), small + (high - sum + term));
        high = SELECT(precise, sum, high);
        rest = SELECT(precise, small, rest);
    }
#endif
    // An infinite `e` has left a NaN.
    *low = rest > -1 ? rest : -1;
    return high;
}
