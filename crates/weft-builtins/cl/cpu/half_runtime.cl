// The functions that LLVM calls for operations on `half` that the processor lacks, under LLVM's names.
#include "builtin.h"

// SSE4.2 needs these two.
float __extendhfsf2(half x) {
    uint bits = as_ushort(x), magnitude = bits & 0x7fff;
    uint normal = (magnitude << 13) + ((magnitude < 0x7c00 ? 127 - 15 : 255 - 31) << 23);
    uint widened = magnitude < 0x400 ? as_uint(magnitude * 0x1p-24f) : normal | (magnitude > 0x7c00) << 22;
    return as_float(widened | (bits & 0x8000) << 16);
}

half __truncsfhf2(float x) {
    uint magnitude = as_uint(x) & 0x7fffffff;
    // The last place of a float near 1/2 is the spacing of denormal halves.
    uint denormal = as_uint(as_float(magnitude) + 0.5f) - as_uint(0.5f);
    uint normal = (magnitude - ((127 - 15) << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    uint beyond = x == x ? 0x7c00 : 0x7e00 | (magnitude >> 13 & 0x1ff);
    uint narrowed = magnitude < as_uint(0x1p-14f) ? denormal : magnitude < as_uint(0x1p16f) ? normal : beyond;
    return as_half((ushort)(narrowed | (as_uint(x) >> 16 & 0x8000)));
}

half __truncdfhf2(double x) { return convert_half(x); }

// For halves that it has widened.
float fmaxf(float x, float y) { return x < y || x != x ? y : x; }
float fminf(float x, float y) { return y < x || x != x ? y : x; }
