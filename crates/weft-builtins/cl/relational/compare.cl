// Comparisons and tests of floating-point numbers. The linker's vector overloads turn each 1 into -1.
#include "builtin.h"

#define COMPARISONS(T, S, U) \
    BUILTIN int isequal(T x, T y) { return x == y; } \
    BUILTIN int isnotequal(T x, T y) { return x != y; } \
    BUILTIN int isgreater(T x, T y) { return x > y; } \
    BUILTIN int isgreaterequal(T x, T y) { return x >= y; } \
    BUILTIN int isless(T x, T y) { return x < y; } \
    BUILTIN int islessequal(T x, T y) { return x <= y; } \
    BUILTIN int islessgreater(T x, T y) { return (x < y) | (x > y); } \
    BUILTIN int isordered(T x, T y) { return (x == x) & (y == y); } \
    BUILTIN int isunordered(T x, T y) { return (x != x) | (y != y); } \
    BUILTIN int isnan(T x) { return x != x; } \
    BUILTIN int isinf(T x) { return __builtin_elementwise_abs(x) == (T)INFINITY; } \
    BUILTIN int isfinite(T x) { return __builtin_elementwise_abs(x) < (T)INFINITY; } \
    BUILTIN int signbit(T x) { return as_##S(x) < 0; }
EACH_FLOAT_WITH_TWINS(COMPARISONS)

BUILTIN int isnormal(half x) { return isfinite(x) & (__builtin_elementwise_abs(x) >= HALF_MIN); }
BUILTIN int isnormal(float x) { return isfinite(x) & (__builtin_elementwise_abs(x) >= FLT_MIN); }
BUILTIN int isnormal(double x) { return isfinite(x) & (__builtin_elementwise_abs(x) >= DBL_MIN); }
