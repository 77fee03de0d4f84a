// Powers and roots.
#include "precision.h"

#include "power.h"

// `powr(x, y + y_low)`. Adding a `y_low` of zero would cost an instruction, hence `split_y`.
INLINE T power(T x, T y, bool split_y, T y_low) {
    T low, high = extended_log2(x, ABS(y) > 512, &low), whole = high + low;
    T shifted = MAD(y, whole, STEP_SHIFTER), r = MAD(y, low, FUSED(y, high, STEP_SHIFTER - shifted));
    return reduced_exp2(split_y ? MAD(y_low, whole, r) : r, shifted);
}

// Small powers are the commonest by far. Multiplying is faster, and exact where the result is representable.
#define SMALL_POWERS 8

INLINE T small_power(T x, BITS n) {
    T square = x * x;
    return SELECT(n & 1, x, 1) * SELECT(n & 2, square, 1) * SELECT(n & 4, square * square, 1);
}

BUILTIN T powr(T x, T y) { return power(x, y, false, 0); }

BUILTIN T pow(T x, T y) {
    BITS n = TO_BITS(y + SHIFTER) % SMALL_POWERS;
    bool small = y == FROM_BITS(TO_BITS(SHIFTER) | n) - SHIFTER;
    if (__weft_any(small) && small) return small_power(x, n);
    T result = powr(ABS(x), y);
    if (RARELY(has_sign(x) || !(ABS(y) < INFINITY))) {
        result = SELECT(ABS(modulo_two(y)) == 1, times_sign(result, x), result);
        result = SELECT(x < 0 && x > -INFINITY && y != RINT(y), NAN, result);
        result = SELECT(x == 1 || (x == -1 && ABS(y) == INFINITY), 1, result);
    }
    return result;
}

BUILTIN T pown(T x, int n) {
    if ((uint)n < SMALL_POWERS) return small_power(x, (BITS)n);
    // A float holds only 24 bits of `n`.
    int n_low = SINGLE ? n % 128 * (n > 1 << 24 || n < -(1 << 24)) : 0;
    T result = power(ABS(x), (T)(n - n_low), SINGLE, (T)n_low);
    return SELECT(n & 1, times_sign(result, x), result);
}

BUILTIN T rootn(T x, int n) {
    T y = 1 / (T)n, result = power(ABS(x), y, true, FUSED(-y, n, 1) * y);
    result = SELECT(n & 1, times_sign(result, x), SELECT(x < 0, NAN, result));
    return SELECT(n == 0, NAN, result);
}

// Halley's method triples the right bits of a cube root of `w`.
INLINE T improve_cube_root(T y, T w) {
    T square = y * y;
    return MAD(y, MAD(-square, y, w) / MAD(square, y + y, w), y);
}

BUILTIN T cbrt(T x) {
    T e, m = split(ABS(x), &e), third = RINT(e * (T)(1.0 / 3)), left = MAD(third, -3, e);
    // The parabola passes through the cube roots of 1/2, 1 and 2.
    T w = m * two_to(left), y = cbrt_polynomial(m) * MAD(MAD(left, 0.02681079f, 0.23311026f), left, 1);
    y = improve_cube_root(SINGLE ? y : improve_cube_root(y, w), w);
    return SELECT(ABS(e) < INFINITY, COPYSIGN(y * two_to(third), x), x + x);
}

BUILTIN T sqrt(T x) { return SQRT(x); }
BUILTIN T rsqrt(T x) { return 1 / SQRT(x); }

BUILTIN T hypot(T x, T y) {
    T sum = MAD(x, x, y * y), result = quick_root(sum);
    bool extreme = !(sum >= SMALLEST_NORMAL / EPSILON && sum <= LARGEST);
    if (RARELY(extreme)) {
        T up = BY_PRECISION(0x1p90f, 0x1p600), down = 1 / up;
        T factor = SELECT(sum < 1, up, down), a = x * factor, b = y * factor;
        result = SELECT(extreme, SQRT(MAD(a, a, b * b)) * SELECT(sum < 1, down, up), result);
        result = SELECT(ABS(x) == INFINITY || ABS(y) == INFINITY, INFINITY, result);
    }
    return result;
}

#if SINGLE
#include __FILE_NAME__
#endif
