// Conversions to floating-point types.
//
// The processor always rounds to nearest. The other modes take a neighbour of the exact value and step from it.
#include "builtin.h"

typedef enum { NEAREST, TO_ZERO, UP, DOWN } rounding;

#define EACH_MODE(M, ...) \
    M(, NEAREST, ##__VA_ARGS__) M(_rte, NEAREST, ##__VA_ARGS__) M(_rtz, TO_ZERO, ##__VA_ARGS__) \
    M(_rtp, UP, ##__VA_ARGS__) M(_rtn, DOWN, ##__VA_ARGS__)

#define ABS __builtin_elementwise_abs

INLINE bool rounds_outwards(rounding mode, bool negative) { return mode == (negative ? DOWN : UP); }

#define WIDEN(From, To) \
    INLINE To to_##To(From x, rounding mode) { return x; }

// Adding 1 to a number's bits gives the next larger magnitude, from zero to infinity.
#define NARROW(From, To, Bits, NEAREST_OF) \
    INLINE To to_##To(From x, rounding mode) { \
        To nearest = NEAREST_OF(x); \
        if (mode == NEAREST) return nearest; \
        From got = ABS((From)nearest), wanted = ABS(x); \
        int step = rounds_outwards(mode, x < 0) ? got < wanted : -(got > wanted); \
        return as_##To((Bits)(as_##Bits(nearest) + step)); \
    }

// x86 has no instruction for this. Rounding to odd keeps the second rounding from meeting a false tie.
INLINE half nearest_half(double x) {
    ulong bits = as_ulong(x), dropped = (1ul << 29) - 1;
    return (float)as_double(((bits & dropped) + dropped | bits) & ~dropped);
}

WIDEN(half, half) WIDEN(half, float) WIDEN(float, float) WIDEN(float, double) WIDEN(double, double)
INLINE double to_double(half x, rounding mode) { return (float)x; }
NARROW(double, float, uint, (float))
NARROW(float, half, ushort, (half))
NARROW(double, half, ushort, nearest_half)

// Clearing the digits that do not fit makes the conversion exact.
#define FROM_INTEGER(From, Magnitude, To, Bits, digits) \
    INLINE To to_##To(From x, rounding mode) { \
        const int width = 8 * sizeof(From); \
        if (mode == NEAREST || width <= digits) return x; \
        bool negative = x < 0; \
        Magnitude magnitude = negative ? -(Magnitude)x : x; \
        Magnitude lost = magnitude & ((Magnitude)-1 >> digits % width >> __builtin_clzg((Magnitude)(magnitude | 1))); \
        Bits bits = as_##Bits((To)(Magnitude)(magnitude - lost)) + (lost != 0 && rounds_outwards(mode, negative)); \
        return negative ? -as_##To(bits) : as_##To(bits); \
    }

// A float holds every integer within a half's range, and directed roundings compose.
#define FROM_INTEGERS(From, Signed, Magnitude) \
    FROM_INTEGER(From, Magnitude, float, uint, 24) \
    FROM_INTEGER(From, Magnitude, double, ulong, 53) \
    INLINE half to_half(From x, rounding mode) { return to_half(to_float(x, mode), mode); }
EACH_INTEGER_WITH_TWINS(FROM_INTEGERS)

#define CONVERT(suffix, mode, From, To) \
    BUILTIN To convert_##To##suffix(From x) { return to_##To(x, mode); }
#define CONVERT_FROM(From) \
    EACH_MODE(CONVERT, From, half) EACH_MODE(CONVERT, From, float) EACH_MODE(CONVERT, From, double)
EACH_SCALAR(CONVERT_FROM)
