// The fused multiply-add, also for processors without the instruction.
#include "arithmetic.h"

BUILTIN float fma(float a, float b, float c) {
    if (__weft_has_fma()) return __builtin_fmaf(a, b, c);
    // The product is exact. Rounding the sum to odd keeps the second rounding from meeting a false tie.
    double product = (double)a * b, sum = product + c, absorbed = sum - product;
    double error = (product - (sum - absorbed)) + (c - absorbed);
    ulong odd = (as_ulong(sum) - ((error < 0) != (sum < 0))) | 1;
    return error < 0 || error > 0 ? as_double(odd) : sum;
}

typedef unsigned __int128 wide;

// The number `digits * 2^exponent`.
typedef struct {
    wide digits;
    int exponent;
} term;

INLINE term term_of(double x) {
    ulong bits = as_ulong(ABS(x));
    int field = __builtin_elementwise_max((int)(bits >> 52), 1);
    return (term){bits - ((ulong)(field - 1) << 52), field - 1075};
}

// Puts the leading bit at place 126, which leaves room for a carry.
INLINE term normalised(term x) {
    int shift = __builtin_clzg(x.digits) - 1;
    return (term){x.digits << shift, x.exponent - shift};
}

// The lowest bit of the result records whether any were lost.
INLINE wide shift_sticky(wide digits, int shift) {
    if (shift > 127) return digits != 0;
    return digits >> shift | (digits >> shift << shift != digits);
}

INLINE double nearest_double(wide digits, int exponent) {
    int top = 127 - __builtin_clzg(digits), field = top + exponent + 1023;
    if (field > 2046) return INFINITY;
    int denormal = __builtin_elementwise_max(1 - field, 0);
    // The significand, a rounding bit and a sticky bit.
    ulong kept = shift_sticky(digits << (127 - top), 127 - 54 + denormal);
    return as_double(((ulong)(field + denormal - 1) << 52) + ((kept + 1 + (kept >> 2 & 1)) >> 2));
}

static COLD double fma_in_integers(double a, double b, double c) {
    if (a == 0 || b == 0 || !(ABS(a) < INFINITY && ABS(b) < INFINITY)) return a * b + c;
    if (c == 0) return a * b;
    if (!(ABS(c) < INFINITY)) return c + c;
    term x = term_of(a), y = term_of(b);
    term product = normalised((term){x.digits * y.digits, x.exponent + y.exponent}), addend = normalised(term_of(c));
    int exponent = __builtin_elementwise_max(product.exponent, addend.exponent);
    wide left = shift_sticky(product.digits, exponent - product.exponent);
    wide right = shift_sticky(addend.digits, exponent - addend.exponent);
    bool product_negative = (a < 0) != (b < 0);
    wide sum = product_negative == (c < 0) ? left + right : left > right ? left - right : right - left;
    if (sum == 0) return 0;
    double magnitude = nearest_double(sum, exponent);
    return (left > right ? product_negative : c < 0) ? -magnitude : magnitude;
}

BUILTIN double fma(double a, double b, double c) {
    return __weft_has_fma() ? __builtin_fma(a, b, c) : fma_in_integers(a, b, c);
}

BUILTIN half fma(half a, half b, half c) {
    if (__weft_has_half_fma()) return __builtin_elementwise_fma(a, b, c);
    // A double loses bits of this sum only where they are too small to matter.
    return convert_half((double)a * (double)b + (double)c);
}
