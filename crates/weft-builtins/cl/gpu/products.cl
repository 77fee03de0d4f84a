// The integer products that are one instruction.
#include "builtin.h"

BUILTIN ulong mul_hi(ulong x, ulong y) { return (unsigned __int128)x * y >> 64; }
BUILTIN long mul_hi(long x, long y) { return (__int128)x * y >> 64; }

#define DOT(RESULT, A, B, TYPES) \
    BUILTIN RESULT dot(A a, B b) { \
        RESULT sum; \
        __asm__("dp4a." TYPES " %0, %1, %2, 0;" : "=r"(sum) : "r"(as_uint(a)), "r"(as_uint(b))); \
        return sum; \
    }
DOT(uint, uchar4, uchar4, "u32.u32")
DOT(int, char4, char4, "s32.s32")
DOT(int, uchar4, char4, "u32.s32")
DOT(int, char4, uchar4, "s32.u32")
