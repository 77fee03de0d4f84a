// The products that a device may have instructions for. They are a unit apart so that its own reach their callers.
#include "builtin.h"

// From products of halves, which SIMD units have and 128-bit products are not.
BUILTIN ulong mul_hi(ulong x, ulong y) {
    ulong x0 = (uint)x, x1 = x >> 32, y0 = (uint)y, y1 = y >> 32;
    ulong middle = x1 * y0 + (x0 * y0 >> 32);
    return x1 * y1 + (middle >> 32) + ((x0 * y1 + (uint)middle) >> 32);
}

BUILTIN long mul_hi(long x, long y) { return mul_hi((ulong)x, (ulong)y) - (x >> 63 & y) - (y >> 63 & x); }

// An unsigned byte with its top bit flipped is a signed one that is 128 less.
INLINE uint mixed_dot(uint unsigned_bytes, uint signed_bytes) {
    const uint top_bits = 0x80808080;
    return __weft_each_signed_dot_uint(unsigned_bytes ^ top_bits, signed_bytes) -
           __weft_each_signed_dot_uint(top_bits, signed_bytes);
}

#define DOT(RESULT, A, B, NATIVE) \
    BUILTIN RESULT dot(A a, B b) { \
        if (__weft_has_dot()) return NATIVE; \
        return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; \
    }
DOT(uint, uchar4, uchar4, __weft_each_unsigned_dot_uint(as_uint(a), as_uint(b)))
DOT(int, char4, char4, __weft_each_signed_dot_uint(as_uint(a), as_uint(b)))
DOT(int, uchar4, char4, mixed_dot(as_uint(a), as_uint(b)))
DOT(int, char4, uchar4, mixed_dot(as_uint(b), as_uint(a)))
