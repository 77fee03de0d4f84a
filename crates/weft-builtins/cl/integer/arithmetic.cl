// The integer functions that compute with numbers.
#include "builtin.h"

#define ANY_SIZE(T, S, U) \
    BUILTIN T min(T x, T y) { return y < x ? y : x; } \
    BUILTIN T max(T x, T y) { return x < y ? y : x; } \
    BUILTIN T clamp(T x, T low, T high) { return min(max(x, low), high); } \
    BUILTIN U abs(T x) { return x < 0 ? -(U)x : (U)x; } \
    BUILTIN U abs_diff(T x, T y) { return (U)max(x, y) - (U)min(x, y); } \
    BUILTIN T add_sat(T x, T y) { return __builtin_elementwise_add_sat(x, y); } \
    BUILTIN T sub_sat(T x, T y) { return __builtin_elementwise_sub_sat(x, y); } \
    BUILTIN T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); } \
    BUILTIN T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); } \
    BUILTIN T mad_hi(T x, T y, T z) { return (U)mul_hi(x, y) + (U)z; }
EACH_INTEGER_WITH_TWINS(ANY_SIZE)

// `WIDE` has twice the bits of `T`, and holds any product plus any addend.
#define THROUGH_WIDER(T, U, WIDE, LOWEST, HIGHEST) \
    BUILTIN T mul_hi(T x, T y) { return (WIDE)x * (WIDE)y >> 8 * sizeof(T); } \
    BUILTIN T mad_sat(T x, T y, T z) { return clamp((WIDE)((WIDE)x * (WIDE)y + z), (WIDE)LOWEST, (WIDE)HIGHEST); } \
    BUILTIN WIDE upsample(T high, U low) { return (ulong)high << 8 * sizeof(T) | low; }
THROUGH_WIDER(char, uchar, short, CHAR_MIN, CHAR_MAX)
THROUGH_WIDER(uchar, uchar, ushort, 0, UCHAR_MAX)
THROUGH_WIDER(short, ushort, int, SHRT_MIN, SHRT_MAX)
THROUGH_WIDER(ushort, ushort, uint, 0, USHRT_MAX)
THROUGH_WIDER(int, uint, long, INT_MIN, INT_MAX)
THROUGH_WIDER(uint, uint, ulong, 0, UINT_MAX)

BUILTIN ulong mad_sat(ulong x, ulong y, ulong z) { return mul_hi(x, y) ? ULONG_MAX : add_sat(x * y, z); }

BUILTIN long mad_sat(long x, long y, long z) {
    ulong low = (ulong)x * (ulong)y + (ulong)z;
    long high = mul_hi(x, y) + (z >> 63) + (low < (ulong)z);
    return high == (long)low >> 63 ? (long)low : high >> 63 ^ LONG_MAX;
}

// Operands past 24 bits may give any result, and a full product is no slower.
BUILTIN uint mul24(uint x, uint y) { return x * y; }
BUILTIN int mul24(int x, int y) { return (uint)x * (uint)y; }
BUILTIN uint mad24(uint x, uint y, uint z) { return x * y + z; }
BUILTIN int mad24(int x, int y, int z) { return (uint)x * (uint)y + (uint)z; }
