// Division and conversion of 128-bit integers, which is what `long long` is. No device has instructions for them.
#include "builtin.h"

typedef unsigned __int128 uwide;
typedef __int128 wide;

INLINE ulong upper(uwide x) { return x >> 64; }
INLINE int leading_zeros(uwide x) { return upper(x) ? clz(upper(x)) : 64 + clz((ulong)x); }
INLINE uwide magnitude(wide x) { return x < 0 ? -(uwide)x : (uwide)x; }

// A bit of the quotient for each step.
COLD uwide long_division(uwide rest, uwide divisor) {
    uwide quotient = 0;
    for (int shift = leading_zeros(divisor) - leading_zeros(rest); shift >= 0; shift--) {
        bool fits = rest >= divisor << shift;
        rest -= fits ? divisor << shift : 0;
        quotient = quotient << 1 | fits;
    }
    return quotient;
}

// As in narrower types, a divisor of zero counts as one.
EXPORT uwide __wide_unsigned_quotient(uwide x, uwide y) {
    y |= y == 0;
    return upper(x | y) ? long_division(x, y) : (ulong)x / (ulong)y;
}

EXPORT uwide __wide_unsigned_remainder(uwide x, uwide y) { return x - __wide_unsigned_quotient(x, y) * (y | (y == 0)); }

EXPORT wide __wide_signed_quotient(wide x, wide y) {
    uwide quotient = __wide_unsigned_quotient(magnitude(x), magnitude(y));
    return (x < 0) != (y < 0) ? -quotient : quotient;
}

EXPORT wide __wide_signed_remainder(wide x, wide y) {
    uwide remainder = __wide_unsigned_remainder(magnitude(x), magnitude(y));
    return x < 0 ? -remainder : remainder;
}

// The top 64 bits round as the whole does, if their lowest tells whether any bit below is set.
#define TO_REAL(T) \
    EXPORT T __wide_##T##_of_unsigned(uwide x) { \
        int shift = 64 - clz(upper(x)); \
        ulong top = (ulong)(x >> shift) | (x >> shift << shift != x); \
        return (T)top * (T)as_float((127 + shift) << 23); \
    } \
    EXPORT T __wide_##T##_of_signed(wide x) { \
        T real = __wide_##T##_of_unsigned(magnitude(x)); \
        return x < 0 ? -real : real; \
    }
TO_REAL(float)
TO_REAL(double)

// Both saturate, and make zero of NaN.
EXPORT uwide __wide_unsigned_of_double(double x) {
    ulong high = x * 0x1p-64;
    return x >= 0x1p128 ? ~(uwide)0 : (uwide)high << 64 | (ulong)(x - high * 0x1p64);
}

EXPORT wide __wide_signed_of_double(double x) {
    uwide lowest = (uwide)1 << 127, whole = __wide_unsigned_of_double(fabs(x));
    return whole >= lowest ? lowest - (x > 0) : x < 0 ? -whole : whole;
}
