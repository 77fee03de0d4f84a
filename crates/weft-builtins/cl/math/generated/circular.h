// Written by `scripts/coefficients.py`.
#pragma once

// (sin(r) - r) / r^3, of r^2.
// From 0 to 2.505, it adds a relative error of 2^-27.1.
INLINE float sin_polynomial(float x) {
    float p = 0x1.5d9d1ep-19f;
    p = multiply_add(p, x, -0x1.9f6eccp-13f);
    p = multiply_add(p, x, 0x1.110ed2p-7f);
    p = multiply_add(p, x, -0x1.55554cp-3f);
    return p;
}

// (sin(r) - r) / r^3, of r^2.
// From 0 to 2.468, it adds a relative error of 2^-61.6.
INLINE double sin_polynomial(double x) {
    double p = 0x1.8832d3e706209p-49;
    p = multiply_add(p, x, -0x1.ae438608eaeb7p-41);
    p = multiply_add(p, x, 0x1.6123cd0cea32ap-33);
    p = multiply_add(p, x, -0x1.ae6454d4877b9p-26);
    p = multiply_add(p, x, 0x1.71de3a52a0cfep-19);
    p = multiply_add(p, x, -0x1.a01a01a014d94p-13);
    p = multiply_add(p, x, 0x1.11111111110c8p-7);
    p = multiply_add(p, x, -0x1.5555555555555p-3);
    return p;
}

// tan(r) / r, of r^2.
// From 0 to 0.6358, it adds a relative error of 2^-25.6.
INLINE float tan_numerator(float x) {
    float p = -0x1.88626ap-4f;
    p = multiply_add(p, x, 0x1p+0f);
    return p;
}
INLINE float tan_denominator(float x) {
    float p = 0x1.3e5728p-7f;
    p = multiply_add(p, x, -0x1.b76e14p-2f);
    p = multiply_add(p, x, 0x1p+0f);
    return p;
}

// tan(r) / r, of r^2.
// From 0 to 0.6358, it adds a relative error of 2^-61.5.
INLINE double tan_numerator(double x) {
    double p = -0x1.2bb4706dda7f2p-16;
    p = multiply_add(p, x, 0x1.c0ec75adb8bf5p-9);
    p = multiply_add(p, x, -0x1.112bec96c4684p-3);
    p = multiply_add(p, x, 0x1p+0);
    return p;
}
INLINE double tan_denominator(double x) {
    double p = 0x1.0b84a5510c62fp-21;
    p = multiply_add(p, x, -0x1.46fbfa455e2a4p-12);
    p = multiply_add(p, x, 0x1.a47beedbac10cp-6);
    p = multiply_add(p, x, -0x1.ddeb4ba0b7897p-2);
    p = multiply_add(p, x, 0x1p+0);
    return p;
}

// (asin(r) - r) / r^3, of r^2.
// From 0 to 0.25, it adds a relative error of 2^-27.6.
INLINE float asin_polynomial(float x) {
    float p = 0x1.595c6p-5f;
    p = multiply_add(p, x, 0x1.8c3e5p-6f);
    p = multiply_add(p, x, 0x1.747bb8p-5f);
    p = multiply_add(p, x, 0x1.330204p-4f);
    p = multiply_add(p, x, 0x1.5555c8p-3f);
    return p;
}

// (asin(r) - r) / r^3, of r^2.
// From 0 to 0.25, it adds a relative error of 2^-55.9.
INLINE double asin_polynomial(double x) {
    double square = x * x, even = 0x1.056d5a4b1a95cp-5, odd = -0x1.09d2f3007082p-6;
    even = multiply_add(even, square, 0x1.3ff487bca371fp-6);
    odd = multiply_add(odd, square, 0x1.abcf8df2fea37p-8);
    even = multiply_add(even, square, 0x1.8ec2f70c3084ap-7);
    odd = multiply_add(odd, square, 0x1.c6fdc27fff396p-7);
    even = multiply_add(even, square, 0x1.1c6be19c2251p-6);
    odd = multiply_add(odd, square, 0x1.6e89f440bf45cp-6);
    even = multiply_add(even, square, 0x1.f1c72c38f4fa9p-6);
    double p = multiply_add(odd, x, even);
    p = multiply_add(p, x, 0x1.6db6db427a5f7p-5);
    p = multiply_add(p, x, 0x1.333333336e80ep-4);
    p = multiply_add(p, x, 0x1.555555555539p-3);
    return p;
}

// (atan(r) - r) / r^3, of r^2.
// From 0 to 1, it adds a relative error of 2^-23.1.
INLINE float atan_polynomial(float x) {
    float p = -0x1.3c158p-8f;
    p = multiply_add(p, x, 0x1.95465p-6f);
    p = multiply_add(p, x, -0x1.ed3512p-5f);
    p = multiply_add(p, x, 0x1.985134p-4f);
    p = multiply_add(p, x, -0x1.1f916ap-3f);
    p = multiply_add(p, x, 0x1.99127cp-3f);
    p = multiply_add(p, x, -0x1.5552dep-2f);
    return p;
}

// (atan(r) - r) / r^3, of r^2.
// From 0 to 1, it adds a relative error of 2^-55.0.
INLINE double atan_polynomial(double x) {
    double square = x * x, even = 0x1.d3b86316bff17p-13, odd = -0x1.53e37dafbc103p-16;
    odd = multiply_add(odd, square, -0x1.3128ceaacef5p-10);
    even = multiply_add(even, square, 0x1.f96ae5128a8fp-9);
    odd = multiply_add(odd, square, -0x1.2cf69511ba33fp-7);
    even = multiply_add(even, square, 0x1.162bb381e84c7p-6);
    odd = multiply_add(odd, square, -0x1.a72624ffc0828p-6);
    even = multiply_add(even, square, 0x1.1715ab1fd69a8p-5);
    odd = multiply_add(odd, square, -0x1.4f4507467f509p-5);
    even = multiply_add(even, square, 0x1.7ee3eaf42e69bp-5);
    odd = multiply_add(odd, square, -0x1.ad32b6b229acep-5);
    even = multiply_add(even, square, 0x1.e178165727a8p-5);
    odd = multiply_add(odd, square, -0x1.11089cef3db32p-4);
    even = multiply_add(even, square, 0x1.3b12b2e67134ep-4);
    odd = multiply_add(odd, square, -0x1.745d0230d14a4p-4);
    even = multiply_add(even, square, 0x1.c71c709e175b5p-4);
    double p = multiply_add(odd, x, even);
    p = multiply_add(p, x, -0x1.2492491fa20afp-3);
    p = multiply_add(p, x, 0x1.999999998410fp-3);
    p = multiply_add(p, x, -0x1.555555555544cp-2);
    return p;
}
