// Reduces an angle of any size in fixed point (Payne and Hanek).
#pragma once

#include "arithmetic.h"

typedef unsigned __int128 wide;

// Two words of zeros stand for the integer part, where the window of a moderate angle starts.
static constant ulong turns_per_radian[] = {0, 0, TURNS_PER_RADIAN};

INLINE ulong bits_of_turns(int position) {
    int word = position >> 6, shift = position & 63;
    return turns_per_radian[word] << shift | turns_per_radian[word + 1] >> 1 >> (63 - shift);
}

// The angle from -pi/2 to pi/2 that has the sine of `x + quarter_turns * pi/2`. Needs `|x| >= 1`.
static COLD double same_sine(double x, uint quarter_turns) {
    if (!(ABS(x) < INFINITY)) return NAN;
    ulong bits = as_ulong(ABS(x)), significand = (bits & ~0ul >> 12) | 1ul << 52;
    // Earlier bits of the table would only add whole turns.
    int position = (int)(bits >> 52) - 1075 + 128;
    wide turns = ((wide)(significand * bits_of_turns(position)) << 64)
        + (wide)significand * bits_of_turns(position + 64)
        + ((wide)significand * bits_of_turns(position + 128) >> 64);
    turns = (x < 0 ? -turns : turns) + ((wide)quarter_turns << 126);

    // The second half of the circle has negative sines, and each half is symmetric.
    bool negative = turns >> 127;
    wide half_turns = turns << 1;
    if (half_turns >> 127) half_turns = -half_turns;
    // No double comes within 2^-63 half turns of a multiple of pi/2, so the high word is not zero.
    int zeros = __builtin_clzl((ulong)(half_turns >> 64) | 1);
    ulong angle = (half_turns << zeros >> 64) * PI_FIXED_POINT >> 64;
    double result = (double)angle * as_double((ulong)(1023 - 62 - zeros) << 52);
    return negative ? -result : result;
}
