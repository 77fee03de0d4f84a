// The common functions of floating-point types.
#include "arithmetic.h"

// `W` is the type to compute in.
#define COMMON(T, W) \
    BUILTIN T max(T x, T y) { return x < y ? y : x; } \
    BUILTIN T min(T x, T y) { return y < x ? y : x; } \
    BUILTIN T clamp(T x, T low, T high) { return fmin(fmax(x, low), high); } \
    BUILTIN T degrees(T x) { return (W)x * (W)(180 / M_PI); } \
    BUILTIN T radians(T x) { return (W)x * (W)(M_PI / 180); } \
    BUILTIN T mix(T x, T y, T a) { return multiply_add((W)y - (W)x, (W)a, (W)x); } \
    BUILTIN T step(T edge, T x) { return x < edge ? 0 : 1; } \
    BUILTIN T sign(T x) { return x < 0 || x > 0 ? COPYSIGN((T)1, x) : x == 0 ? x : 0; } \
    BUILTIN T smoothstep(T from, T to, T x) { \
        W t = clamp(((W)x - (W)from) / ((W)to - (W)from), (W)0, (W)1); \
        return t * t * multiply_add(t, (W)-2, (W)3); \
    }

COMMON(half, float)
COMMON(float, float)
COMMON(double, double)
