// Sine, cosine and tangent, of radians and of half turns.
#include "precision.h"

#include "generated/circular.h"
#include "huge_angle.h"

// Up to here, three parts of pi reduce an angle.
#define MODERATE_ANGLE BY_PRECISION(0x1p17f, 0x1p26)

// `x - n * fraction * pi`, where `fraction` is a power of two.
INLINE T less_pi_times(T x, T n, T fraction) {
    return MAD(n, -PI_LOW * fraction, FUSED(n, -PI_MIDDLE * fraction, FUSED(n, -PI_HIGH * fraction, x)));
}

INLINE T negate_if_odd(T x, T shifted) { return FROM_BITS(TO_BITS(x) ^ TO_BITS(shifted) << (WIDTH - 1)); }

// For `|r| <= pi/2`. The result stays within 1, and reaches it.
INLINE T reduced_sine(T r) {
    // Adding zero makes the cube of -0 positive, and so its product with the polynomial -0.
    T square = r * r, sine = MAD(MAD(r, square, 0), sin_polynomial(square), r);
    if (__weft_has_fma()) return sine;
    // The coefficients see to the peak only for fused steps.
    bool peak = ABS(ABS(r) - PI / 2) < BY_PRECISION(0x1p-12f, 0x1p-27);
    return COPYSIGN(SELECT(peak, 1, at_most(ABS(sine), (T)1)), r);
}

// An angle that `reduced_sine` takes to `sin(x)`, for a moderate `x`.
INLINE T reduce_for_sine(T x) {
    T shifted = MAD(x, ONE_OVER_PI, SHIFTER);
    return negate_if_odd(less_pi_times(x, shifted - SHIFTER, (T)1), shifted);
}

// The same for `cos(x)`.
INLINE T reduce_for_cosine(T x) {
    T shifted = MAD(ABS(x), ONE_OVER_PI, 0.5f) + SHIFTER;
    return negate_if_odd(less_pi_times(ABS(x), shifted - SHIFTER - 0.5f, (T)1), shifted);
}

INLINE T mend_if_huge(T r, T x, uint quarter_turns) {
    bool huge = ABS(x) > MODERATE_ANGLE;
    if (RARELY(huge)) r = huge ? (T)same_sine((double)x, quarter_turns) : r;
    return r;
}

BUILTIN T sin(T x) { return reduced_sine(mend_if_huge(reduce_for_sine(x), x, 0)); }
BUILTIN T cos(T x) { return reduced_sine(mend_if_huge(reduce_for_cosine(x), x, 1)); }

BUILTIN T sincos(T x, private T *cosine) {
    *cosine = cos(x);
    return sin(x);
}

// `tan(r)`, or `tan(r + pi/2)` if `turned`, for `|r| <= pi/4`.
INLINE T reduced_tangent(T r, bool turned) {
    T square = r * r, above = r * tan_numerator(square), below = tan_denominator(square);
    return SELECT(turned, -below, above) / SELECT(turned, above, below);
}

BUILTIN T tan(T x) {
    T shifted = MAD(x, 2 * ONE_OVER_PI, SHIFTER), r = less_pi_times(x, shifted - SHIFTER, (T)0.5f);
    bool turned = TO_BITS(shifted) & 1, huge = ABS(x) > MODERATE_ANGLE;
    if (RARELY(huge)) {
        if (huge) {
            T of_sine = same_sine((double)x, 0), of_cosine = same_sine((double)x, 1);
            turned = ABS(of_sine) > ABS(of_cosine);
            r = SELECT(turned, times_sign(-of_cosine, of_sine), times_sign(of_sine, of_cosine));
        }
    }
    return reduced_tangent(r, turned);
}

BUILTIN T sinpi(T x) {
    T w = modulo_two(x), r = at_most(ABS(w), 1 - ABS(w));
    return COPYSIGN(reduced_sine(r * PI), SELECT(r == 0, x, w));
}

BUILTIN T cospi(T x) { return reduced_sine((0.5f - ABS(modulo_two(x))) * PI); }

BUILTIN T tanpi(T x) {
    T w = modulo_two(x), quarters = RINT(w + w), r = MAD(quarters, -0.5f, w);
    bool turned = ABS(quarters) == 1;
    // The specification prescribes the signs of the zeros and the poles.
    T zero = COPYSIGN((T)0, SELECT(turned, -quarters, SELECT(quarters == 0, x, -x)));
    return reduced_tangent(SELECT(r == 0, zero, r * PI), turned);
}

#if SINGLE
// These leave out huge angles, and with them all calls.
BUILTIN float native_sin(float x) { return reduced_sine(reduce_for_sine(x)); }
BUILTIN float native_cos(float x) { return reduced_sine(reduce_for_cosine(x)); }

#include __FILE_NAME__
#endif
