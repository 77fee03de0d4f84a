// `TO(type)` defines every conversion to an integer type.
#pragma once

#include "builtin.h"

#define IS_SIGNED(T) ((T)-1 < 0)
#define MAX_OF(T) ((T)(~0ul >> (64 - 8 * sizeof(T) + IS_SIGNED(T))))
#define MIN_OF(T) ((T)~MAX_OF(T))

// Rounding modes mean nothing between integers.
#define FROM_INTEGER(From, To, mode) \
    BUILTIN To convert_##To##mode(From x) { return x; } \
    BUILTIN To convert_##To##_sat##mode(From x) { \
        if ((long)MIN_OF(From) < (long)MIN_OF(To)) x = __builtin_elementwise_max(x, (From)MIN_OF(To)); \
        if ((ulong)MAX_OF(From) > (ulong)MAX_OF(To)) x = __builtin_elementwise_min(x, (From)MAX_OF(To)); \
        return x; \
    }

// `Real` is the type to compute in. A cast saturates, so the two forms are one.
#define FROM_REAL(From, Real, To, mode, ROUND) \
    BUILTIN To convert_##To##mode(From x) { return ROUND((Real)x); } \
    BUILTIN To convert_##To##_sat##mode(From x) { return ROUND((Real)x); }

#define MODE(To, mode, ROUND) \
    EACH_INTEGER(FROM_INTEGER, To, mode) \
    FROM_REAL(half, float, To, mode, ROUND) \
    FROM_REAL(float, float, To, mode, ROUND) \
    FROM_REAL(double, double, To, mode, ROUND)

#define TO(To) \
    MODE(To, , ) \
    MODE(To, _rtz, ) \
    MODE(To, _rte, __builtin_elementwise_rint) \
    MODE(To, _rtp, __builtin_elementwise_ceil) \
    MODE(To, _rtn, __builtin_elementwise_floor)
