// Lets one text serve both `float` and `double`, as the type `T`.
//
// The first inclusion selects `float` and the second `double`. A unit starts by including this file, and ends by
// including itself `#if SINGLE`. Headers without `#pragma once` are thereby read once for each type.
#include "arithmetic.h"

#ifndef SINGLE
#define SINGLE 1
#define BY_PRECISION(single, twice) single

#define T BY_PRECISION(float, double)
#define BITS BY_PRECISION(uint, ulong)
#define SIGNED_BITS BY_PRECISION(int, long)
#define WIDTH BY_PRECISION(32, 64)
#define FRACTION_WIDTH BY_PRECISION(23, 52)
#define BIAS BY_PRECISION(127, 1023)
#define SMALLEST_NORMAL BY_PRECISION(FLT_MIN, DBL_MIN)
#define LARGEST BY_PRECISION(FLT_MAX, DBL_MAX)
#define EPSILON BY_PRECISION(FLT_EPSILON, DBL_EPSILON)
#define SIGN_MASK ((BITS)1 << (WIDTH - 1))
#define FRACTION_MASK (((BITS)1 << FRACTION_WIDTH) - 1)
// Adding this rounds a small number to an integer, which the sum's low bits then hold.
#define SHIFTER BY_PRECISION(0x1.8p23f, 0x1.8p52)

#define TO_BITS(x) __builtin_astype((T)(x), BITS)
#define FROM_BITS(bits) __builtin_astype((BITS)(bits), T)
#define MAD(a, b, c) multiply_add((T)(a), (T)(b), (T)(c))
#define FUSED(a, b, c) fused((T)(a), (T)(b), (T)(c))
#define SELECT(condition, yes, no) choose(condition, (T)(yes), (T)(no))
#else
#undef SINGLE
#undef BY_PRECISION
#define SINGLE 0
#define BY_PRECISION(single, twice) twice
#endif

// One instruction each. A NaN in `x` passes through.
INLINE T at_most(T x, T limit) { return x > limit ? limit : x; }
INLINE T at_least(T x, T limit) { return x < limit ? limit : x; }

INLINE bool has_sign(T x) { return (SIGNED_BITS)TO_BITS(x) < 0; }
INLINE T times_sign(T x, T sign) { return FROM_BITS(TO_BITS(x) ^ (TO_BITS(sign) & SIGN_MASK)); }

// `x` modulo 2, exactly, from -1 to 1.
INLINE T modulo_two(T x) { return MAD(RINT(x * 0.5f), -2, x); }

// 2^n for an integer `n` in the range of normal exponents.
INLINE T two_to(T n) { return FROM_BITS(TO_BITS(n + (SHIFTER + BIAS)) << FRACTION_WIDTH); }
