// The products that a device may have instructions for. They are a unit apart so that its own reach their callers.
#include "builtin.h"

// From products of halves, which SIMD units have and 128-bit products are not.
BUILTIN ulong mul_hi(ulong x, ulong y) {
    ulong x0 = (uint)x, x1 = x >> 32, y0 = (uint)y, y1 = y >> 32;
    ulong middle = x1 * y0 + (x0 * y0 >> 32);
    return x1 * y1 + (middle >> 32) + ((x0 * y1 + (uint)middle) >> 32);
}

BUILTIN long mul_hi(long x, long y) { return mul_hi((ulong)x, (ulong)y) - (x >> 63 & y) - (y >> 63 & x); }

#define DOT(RESULT, A, B) \
    BUILTIN RESULT dot(A a, B b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
DOT(uint, uchar4, uchar4)
DOT(int, char4, char4)
DOT(int, uchar4, char4)
DOT(int, char4, uchar4)
