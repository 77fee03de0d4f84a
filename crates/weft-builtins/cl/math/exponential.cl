// Exponentials and hyperbolic functions.
#include "precision.h"

#include "exponential.h"

BUILTIN T exp(T x) {
    T shifted = MAD(x, LOG2_E, STEP_SHIFTER), r = less_ln_2_times(x, shifted - STEP_SHIFTER);
#if !SINGLE
    if (__weft_has_avx512()) return scale_finely(fine_exp_polynomial(r), shifted);
#endif
    return scale(exp_polynomial(r), shifted);
}

BUILTIN T exp2(T x) {
    T shifted = x + STEP_SHIFTER;
    return reduced_exp2(x - (shifted - STEP_SHIFTER), shifted);
}

BUILTIN T exp10(T x) {
    T shifted = MAD(x, LOG2_10, EXPONENT_SHIFTER), n = shifted - EXPONENT_SHIFTER;
    return scale(exp10_polynomial(MAD(n, -LOG10_2_LOW, MAD(n, -LOG10_2_HIGH, x))), shifted);
}

BUILTIN T expm1(T x) {
    T result = COPYSIGN(moderate_expm1(at_least(x, (T)-40)), x);
    bool large = x > BY_PRECISION(88, 709);
    if (RARELY(large)) result = SELECT(large, exp(x), result);
    return result;
}

// `sinh(a)` or `cosh(a)` for `a >= 0`, by the addition formulas at `n * log(2) + r`.
INLINE T hyperbolic(T a, bool odd) {
    T shifted, r = reduce_by_ln_2(at_most(a, (T)BY_PRECISION(90, 711)), &shifted), square = r * r;
    T sinh_r = MAD(r * square, sinh_polynomial(square), r), cosh_r_less_1 = square * cosh_polynomial(square);
    // Past 2^64 the decaying half is lost anyway. Scaling by the rest comes last, so that only the result overflows.
    T n = shifted - EXPONENT_SHIFTER, near = at_most(n, (T)64);
    T growing = two_to(near - 1), decaying = two_to(-1 - near);
    T own = odd ? growing - decaying : growing + decaying, other = odd ? growing + decaying : growing - decaying;
    return (own + MAD(other, sinh_r, own * cosh_r_less_1)) * two_to(n - near);
}

BUILTIN T sinh(T x) { return COPYSIGN(hyperbolic(ABS(x), true), x); }
BUILTIN T cosh(T x) { return hyperbolic(ABS(x), false); }

// `h / (h + 1)` with `h = expm1(2|x|) / 2`. The quotient damps errors as `x` grows, so one term reduces well enough.
BUILTIN T tanh(T x) {
    T a = at_most(ABS(x), (T)BY_PRECISION(10, 20));
    T shifted = MAD(a, 2 * LOG2_E, EXPONENT_SHIFTER), power = shifted_power(shifted);
    T r = MAD(shifted - EXPONENT_SHIFTER, -LN_2 / 2, a);
    T h = MAD(MAD(r * r, tanh_polynomial(r), r), power, MAD(power, 0.5f, -0.5f));
    return COPYSIGN(h / (h + 1), x);
}

#if SINGLE
#include __FILE_NAME__
#endif
