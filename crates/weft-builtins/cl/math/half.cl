// The maths functions of `half`. Most round the result for `float`, whose error is far below a half's last place.
#include "arithmetic.h"

#define UNARY(name) \
    BUILTIN half name(half x) { return name((float)x); }
#define BINARY(name) \
    BUILTIN half name(half x, half y) { return name((float)x, (float)y); }
#define WITH_INT(name) \
    BUILTIN half name(half x, int n) { return name((float)x, n); }
#define WITH_INT_OUTPUT(name) \
    BUILTIN half name(half x, private int *output) { return name((float)x, output); }
#define WITH_HALF_OUTPUT(name) \
    BUILTIN half name(half x, private half *output) { \
        float second, first = name((float)x, &second); \
        *output = second; \
        return first; \
    }

UNARY(sin) UNARY(cos) UNARY(tan) UNARY(sinpi) UNARY(cospi) UNARY(tanpi) WITH_HALF_OUTPUT(sincos)
UNARY(asin) UNARY(acos) UNARY(atan) UNARY(asinpi) UNARY(acospi) UNARY(atanpi) BINARY(atan2) BINARY(atan2pi)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p)
UNARY(sqrt) UNARY(rsqrt) UNARY(cbrt) BINARY(hypot) BINARY(pow) BINARY(powr) WITH_INT(pown) WITH_INT(rootn)
UNARY(erf) UNARY(erfc) UNARY(tgamma) UNARY(lgamma) WITH_INT_OUTPUT(lgamma_r)
UNARY(ceil) UNARY(floor) UNARY(rint) UNARY(round) UNARY(trunc) WITH_HALF_OUTPUT(modf)
UNARY(logb) WITH_INT(ldexp) WITH_INT_OUTPUT(frexp)
BINARY(fdim) BINARY(fmod) BINARY(remainder)

BUILTIN half fabs(half x) { return ABS(x); }
BUILTIN half copysign(half x, half y) { return COPYSIGN(x, y); }
// x86 would call a library for LLVM's own maximum of halves.
BUILTIN half fmax(half x, half y) { return x < y || x != x ? y : x; }
BUILTIN half fmin(half x, half y) { return y < x || x != x ? y : x; }
BUILTIN half maxmag(half x, half y) { return ABS(x) > ABS(y) ? x : ABS(y) > ABS(x) ? y : fmax(x, y); }
BUILTIN half minmag(half x, half y) { return ABS(x) < ABS(y) ? x : ABS(y) < ABS(x) ? y : fmin(x, y); }
BUILTIN half nan(ushort code) { return as_half((ushort)(0x7e00 | (code & 0x1ff))); }
BUILTIN int ilogb(half x) { return ilogb((float)x); }
BUILTIN half remquo(half x, half y, private int *low_bits) { return remquo((float)x, (float)y, low_bits); }

BUILTIN half mad(half a, half b, half c) {
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}

BUILTIN half fract(half x, private half *whole) {
    float floored, fraction = fract((float)x, &floored), below_one = 0x1.ffcp-1f;
    *whole = floored;
    return fraction > below_one ? below_one : fraction;
}

BUILTIN half nextafter(half x, half y) {
    ushort next = x == 0 ? (as_ushort(y) & 0x8000) | 1 : as_ushort(x) + ((x < y) == (x > 0) ? 1 : -1);
    return x < y || x > y ? as_half(next) : x == y ? y : x + y;
}
