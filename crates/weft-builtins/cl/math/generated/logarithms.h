// Written by `scripts/coefficients.py`.
#pragma once

// (log(1 + f) - f) / f^2.
// From -0.2929 to 0.4142, it adds a relative error of 2^-25.0.
INLINE float log_polynomial(float x) {
    float p = 0x1.66033ap-4f;
    p = multiply_add(p, x, -0x1.251124p-3f);
    p = multiply_add(p, x, 0x1.317ee4p-3f);
    p = multiply_add(p, x, -0x1.535aaap-3f);
    p = multiply_add(p, x, 0x1.98d33p-3f);
    p = multiply_add(p, x, -0x1.0004aep-2f);
    p = multiply_add(p, x, 0x1.5556f2p-2f);
    p = multiply_add(p, x, -0x1.fffffap-2f);
    return p;
}

// (log((1 + s) / (1 - s)) - 2s) / s^3, of s^2.
// From 0 to 0.02944, it adds a relative error of 2^-59.5.
INLINE double log_polynomial(double x) {
    double p = 0x1.2f03ab7f1e90ep-3;
    p = multiply_add(p, x, 0x1.39a1ea671ac67p-3);
    p = multiply_add(p, x, 0x1.74663cdbff57dp-3);
    p = multiply_add(p, x, 0x1.c71c5214aa1fbp-3);
    p = multiply_add(p, x, 0x1.24924941e0ea7p-2);
    p = multiply_add(p, x, 0x1.999999997ff1fp-2);
    p = multiply_add(p, x, 0x1.5555555555592p-1);
    return p;
}

// log2((1 + s) / (1 - s)) / s - 2 * LOG2_E, of s^2.
// From 0 to 0.02944, it adds a relative error of 2^-30.4.
INLINE float pow_polynomial(float x) {
    float p = 0x1.ba182ep-2f;
    p = multiply_add(p, x, 0x1.27472p-1f);
    p = multiply_add(p, x, 0x1.ec70e6p-1f);
    p = multiply_add(p, x, 0x1.39b4dep-25f);
    return p;
}

// log2((1 + s) / (1 - s)) / s - 2 * LOG2_E, of s^2.
// From 0 to 0.02944, it adds a relative error of 2^-59.6.
INLINE double pow_polynomial(double x) {
    double p = 0x1.b59cd38f97743p-3;
    p = multiply_add(p, x, 0x1.c46d0cc905b25p-3);
    p = multiply_add(p, x, 0x1.0ca165b60df82p-2);
    p = multiply_add(p, x, 0x1.484afb5f10debp-2);
    p = multiply_add(p, x, 0x1.a61762d6db996p-2);
    p = multiply_add(p, x, 0x1.2776c50ee3709p-1);
    p = multiply_add(p, x, 0x1.ec709dc3a047ep-1);
    p = multiply_add(p, x, 0x1.591dbe91dd158p-55);
    return p;
}

// log2((1 + s) / (1 - s)) without its terms in s and s^3, over s^5, of s^2.
// From 0 to 0.02944, it adds a relative error of 2^-66.3.
INLINE double precise_pow_polynomial(double x) {
    double p = 0x1.85e7ba45b0c13p-3;
    p = multiply_add(p, x, 0x1.87b0e41a10f3p-3);
    p = multiply_add(p, x, 0x1.c69f8acddba4dp-3);
    p = multiply_add(p, x, 0x1.0c9a63d9b47d4p-2);
    p = multiply_add(p, x, 0x1.484b1421929a1p-2);
    p = multiply_add(p, x, 0x1.a61762a759897p-2);
    p = multiply_add(p, x, 0x1.2776c50ef9d24p-1);
    return p;
}

// cbrt(m), roughly.
// From 0.7071 to 1.414, it adds a relative error of 2^-10.6.
INLINE float cbrt_polynomial(float x) {
    float p = -0x1.b83956p-4f;
    p = multiply_add(p, x, 0x1.1b797cp-1f);
    p = multiply_add(p, x, 0x1.1b7f5cp-1f);
    return p;
}

// cbrt(m), roughly.
// From 0.7071 to 1.414, it adds a relative error of 2^-10.6.
INLINE double cbrt_polynomial(double x) {
    double p = -0x1.b8395fc154e46p-4;
    p = multiply_add(p, x, 0x1.1b797d9f62642p-1);
    p = multiply_add(p, x, 0x1.1b7f5ba436348p-1);
    return p;
}
