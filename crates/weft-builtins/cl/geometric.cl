// The geometric functions.
#include "builtin.h"

#define PRODUCTS(T) \
    BUILTIN T dot(T a, T b) { return a * b; } \
    BUILTIN T dot(T##2 a, T##2 b) { return mad(a.y, b.y, a.x * b.x); } \
    BUILTIN T dot(T##3 a, T##3 b) { return mad(a.z, b.z, dot(a.xy, b.xy)); } \
    BUILTIN T dot(T##4 a, T##4 b) { return mad(a.w, b.w, dot(a.xyz, b.xyz)); } \
    /* Not fused, so that parallel vectors give exactly zero. */ \
    BUILTIN T##3 cross(T##3 a, T##3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; } \
    BUILTIN T##4 cross(T##4 a, T##4 b) { return (T##4)(cross(a.xyz, b.xyz), 0); }
PRODUCTS(float)
PRODUCTS(double)

#define SCALAR_LENGTHS(T) \
    BUILTIN T length(T p) { return __builtin_elementwise_abs(p); } \
    BUILTIN T distance(T a, T b) { return length(a - b); } \
    BUILTIN T normalize(T p) { return p < 0 ? (T)-1 : p > 0 ? (T)1 : p; }
EACH_FLOAT(SCALAR_LENGTHS)

// A sum of squares below `TINY` may have lost bits, and an infinite one may have overflowed. Either is computed again
// from a vector scaled by `UP` or `DOWN`. All other vectors are scaled by 1, so their results stay the same.
#define VECTOR_LENGTHS(N, T, TINY, UP, DOWN) \
    BUILTIN T length(T##N p) { \
        T squares = dot(p, p); \
        bool tiny = squares < TINY, huge = squares == INFINITY; \
        if (!__weft_any(tiny | huge)) return __builtin_elementwise_sqrt(squares); \
        p *= tiny ? UP : huge ? DOWN : 1; \
        return __builtin_elementwise_sqrt(dot(p, p)) * (tiny ? 1 / UP : huge ? 1 / DOWN : 1); \
    } \
    BUILTIN T distance(T##N a, T##N b) { return length(a - b); } \
    BUILTIN T##N normalize(T##N p) { \
        T squares = dot(p, p); \
        bool tiny = squares < TINY, huge = squares == INFINITY; \
        if (__weft_any(tiny | huge)) { \
            p *= tiny ? UP : huge ? DOWN : 1; \
            T##N infinite = __builtin_elementwise_abs(p) == (T)INFINITY ? (T##N)1 : (T##N)0; \
            p = dot(p, p) == INFINITY ? __builtin_elementwise_copysign(infinite, p) : p; \
            squares = dot(p, p); \
            squares = squares == 0 ? 1 : squares; \
        } \
        return p * (1 / __builtin_elementwise_sqrt(squares)); \
    }

// `float` holds the square of any `half`.
#define HALF_VECTOR(N) \
    INLINE float##N widen(half##N x) { return __builtin_convertvector(x, float##N); } \
    INLINE half##N narrow(float##N x) { return __builtin_convertvector(x, half##N); } \
    BUILTIN half dot(half##N a, half##N b) { return dot(widen(a), widen(b)); } \
    BUILTIN half length(half##N p) { return fast_length(widen(p)); } \
    BUILTIN half distance(half##N a, half##N b) { return fast_length(widen(a) - widen(b)); } \
    BUILTIN half##N normalize(half##N p) { return narrow(normalize(widen(p))); }

#define FAST_VECTOR(N) \
    BUILTIN float fast_length(float##N p) { return half_sqrt(dot(p, p)); } \
    BUILTIN float fast_distance(float##N a, float##N b) { return fast_length(a - b); } \
    BUILTIN float##N fast_normalize(float##N p) { \
        float squares = dot(p, p); \
        return p * (squares < FLT_MIN ? 1 : half_rsqrt(squares)); \
    }

#define VECTOR(N) \
    VECTOR_LENGTHS(N, float, 0x1p-100f, 0x1p100f, 0x1p-66f) \
    VECTOR_LENGTHS(N, double, 0x1p-900, 0x1p600, 0x1p-514) \
    HALF_VECTOR(N) \
    FAST_VECTOR(N)
VECTOR(2)
VECTOR(3)
VECTOR(4)

BUILTIN half dot(half a, half b) { return a * b; }
BUILTIN half3 cross(half3 a, half3 b) { return narrow(cross(widen(a), widen(b))); }
BUILTIN half4 cross(half4 a, half4 b) { return narrow(cross(widen(a), widen(b))); }

BUILTIN float fast_length(float p) { return length(p); }
BUILTIN float fast_distance(float a, float b) { return distance(a, b); }
BUILTIN float fast_normalize(float p) { return normalize(p); }
