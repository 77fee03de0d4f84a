// The steps of an exponential: split the argument into `n * log(2) + r`, approximate at `r`, and scale by 2^n.
#include "generated/exponentials.h"

// `n` travels as `shifted`, the sum of it and this, whose low bits are the exponent field of 2^n.
#define EXPONENT_SHIFTER (SHIFTER + BIAS)

INLINE T shifted_power(T shifted) { return FROM_BITS(TO_BITS(shifted) << FRACTION_WIDTH); }

// `p * 2^n` for `p` from 2^-20 to 2^20. Where `n` alone decides on overflow or underflow, `p` may be anything.
INLINE T scale(T p, T shifted) {
    T n = shifted - EXPONENT_SHIFTER;
    if (__weft_has_avx512()) {
        p = p > 0x1p-20f ? p : 0x1p-20f;
        return x86_scale(p < 0x1p20f ? p : 0x1p20f, n);
    }
    T result = p * shifted_power(shifted);
    bool extreme = ABS(n) >= BIAS;
    if (RARELY(extreme)) {
        T part = RINT(n * 0.5f), wide = p * two_to(part) * two_to(n - part);
        wide = SELECT(ABS(n) > 1.5f * BIAS, SELECT(n > 0, INFINITY, 0), wide);
        result = SELECT(extreme, wide, result);
    }
    return result;
}

// AVX-512 holds a table in registers, so for doubles `n` takes steps of 1/16 and the polynomial is half as long.
#define STEP_SHIFTER (!SINGLE && __weft_has_avx512() ? SHIFTER / 16 : EXPONENT_SHIFTER)

#if !SINGLE
// `scale`, in such steps. `p` is a polynomial without roots, so it is at least positive.
INLINE double scale_finely(double p, double shifted) {
    p *= __weft_each_lookup(shifted, TWO_TO_THE_SIXTEENTHS);
    return x86_scale(p < 4 ? p : 4, shifted - SHIFTER / 16);
}
#endif

// `2^(n + r)`, where `shifted` is `n + STEP_SHIFTER`.
INLINE T reduced_exp2(T r, T shifted) {
#if !SINGLE
    if (__weft_has_avx512()) return scale_finely(fine_exp2_polynomial(r), shifted);
#endif
    return scale(exp2_polynomial(r), shifted);
}

INLINE T less_ln_2_times(T x, T n) { return MAD(n, -LN_2_LOW, MAD(n, -LN_2_HIGH, x)); }

// Returns `r`, for a whole `n`.
INLINE T reduce_by_ln_2(T x, private T *shifted) {
    *shifted = MAD(x, LOG2_E, EXPONENT_SHIFTER);
    return less_ln_2_times(x, *shifted - EXPONENT_SHIFTER);
}

// `expm1(x)`, as long as `exp(x)` is well within the normal range.
INLINE T moderate_expm1(T x) {
    T shifted, r = reduce_by_ln_2(x, &shifted), power = shifted_power(shifted);
    return MAD(MAD(r * r, expm1_polynomial(r), r), power, power - 1);
}
