// The C library's functions that Clang's own built-ins call, as `__builtin_cbrtf` does, and that LLVM has no intrinsic for.
#include "builtin.h"

#define UNARY(name) \
    EXPORT float c_##name##f(float x) __asm__(#name "f"); \
    EXPORT float c_##name##f(float x) { return name(x); } \
    EXPORT double c_##name(double x) __asm__(#name); \
    EXPORT double c_##name(double x) { return name(x); }
UNARY(acosh) UNARY(asinh) UNARY(atanh) UNARY(cbrt) UNARY(erf) UNARY(erfc) UNARY(expm1) UNARY(lgamma) UNARY(log1p)
UNARY(logb) UNARY(tgamma)

// `SECOND` is the second parameter's type, given the first's.
#define BINARY(name, builtin, SECOND) \
    EXPORT float c_##name##f(float x, SECOND(float) y) __asm__(#name "f"); \
    EXPORT float c_##name##f(float x, SECOND(float) y) { return builtin(x, y); } \
    EXPORT double c_##name(double x, SECOND(double) y) __asm__(#name); \
    EXPORT double c_##name(double x, SECOND(double) y) { return builtin(x, y); }
#define SAME(T) T
#define INT(T) int
BINARY(fdim, fdim, SAME) BINARY(hypot, hypot, SAME) BINARY(nextafter, nextafter, SAME) BINARY(remainder, remainder, SAME)
BINARY(scalbn, ldexp, INT)

EXPORT int c_ilogbf(float x) __asm__("ilogbf");
EXPORT int c_ilogbf(float x) { return ilogb(x); }
EXPORT int c_ilogb(double x) __asm__("ilogb");
EXPORT int c_ilogb(double x) { return ilogb(x); }

// Clang passes these private pointers, cast from whatever space they are in.
EXPORT int memcmp(const private uchar *a, const private uchar *b, size_t size) {
    const generic uchar *x = a, *y = b;
    for (size_t i = 0; i < size; i++)
        if (x[i] != y[i]) return x[i] - y[i];
    return 0;
}
