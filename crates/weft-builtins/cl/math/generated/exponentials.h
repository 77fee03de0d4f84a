// Written by `scripts/coefficients.py`.
#pragma once

// exp(r).
// From -0.3467 to 0.3467, it adds a relative error of 2^-23.4.
INLINE float exp_polynomial(float x) {
    float p = 0x1.0fa26ep-7f;
    p = multiply_add(p, x, 0x1.573ad2p-5f);
    p = multiply_add(p, x, 0x1.555a7cp-3f);
    p = multiply_add(p, x, 0x1.fffdc4p-2f);
    p = multiply_add(p, x, 0x1.fffff6p-1f);
    p = multiply_add(p, x, 0x1p+0f);
    return p;
}

// exp(r).
// From -0.3467 to 0.3467, it adds a relative error of 2^-57.9.
INLINE double exp_polynomial(double x) {
    double square = x * x, even = 0x1.ad9be61ffc85ap-26, odd = 0x1.28ad76d28bdcfp-22;
    even = multiply_add(even, square, 0x1.71df0f523add7p-19);
    odd = multiply_add(odd, square, 0x1.a01999f762bb6p-16);
    even = multiply_add(even, square, 0x1.a01a0136ce8dfp-13);
    odd = multiply_add(odd, square, 0x1.6c16c1843f087p-10);
    even = multiply_add(even, square, 0x1.1111111124b1fp-7);
    odd = multiply_add(odd, square, 0x1.555555555078fp-5);
    even = multiply_add(even, square, 0x1.555555555550bp-3);
    double p = multiply_add(odd, x, even);
    p = multiply_add(p, x, 0x1.000000000000ap-1);
    p = multiply_add(p, x, 0x1p+0);
    p = multiply_add(p, x, 0x1p+0);
    return p;
}

// exp2(r).
// From -0.5002 to 0.5002, it adds a relative error of 2^-23.4.
INLINE float exp2_polynomial(float x) {
    float p = 0x1.5bd69ap-10f;
    p = multiply_add(p, x, 0x1.3ce8cep-7f);
    p = multiply_add(p, x, 0x1.c6b6ep-5f);
    p = multiply_add(p, x, 0x1.ebf9c2p-3f);
    p = multiply_add(p, x, 0x1.62e42ap-1f);
    p = multiply_add(p, x, 0x1p+0f);
    return p;
}

// exp2(r).
// From -0.5002 to 0.5002, it adds a relative error of 2^-57.8.
INLINE double exp2_polynomial(double x) {
    double square = x * x, even = 0x1.e82237e124733p-32, odd = 0x1.e6128c4d92a65p-28;
    even = multiply_add(even, square, 0x1.b525ff7000d9p-24);
    odd = multiply_add(odd, square, 0x1.62bfcd45f3cep-20);
    even = multiply_add(even, square, 0x1.ffcbfc00766ap-17);
    odd = multiply_add(odd, square, 0x1.4309130c4836bp-13);
    even = multiply_add(even, square, 0x1.5d87fe78b1e9cp-10);
    odd = multiply_add(odd, square, 0x1.3b2ab6fba1032p-7);
    even = multiply_add(even, square, 0x1.c6b08d704a0dep-5);
    double p = multiply_add(odd, x, even);
    p = multiply_add(p, x, 0x1.ebfbdff82c59dp-3);
    p = multiply_add(p, x, 0x1.62e42fefa39efp-1);
    p = multiply_add(p, x, 0x1p+0);
    return p;
}

// exp(r).
// From -0.02167 to 0.02167, it adds a relative error of 2^-57.0.
INLINE double fine_exp_polynomial(double x) {
    double p = 0x1.6c159ccbf9591p-10;
    p = multiply_add(p, x, 0x1.11126ea228e02p-7);
    p = multiply_add(p, x, 0x1.555555581cc6cp-5);
    p = multiply_add(p, x, 0x1.55555554062b4p-3);
    p = multiply_add(p, x, 0x1.fffffffffffc1p-2);
    p = multiply_add(p, x, 0x1.000000000000ap+0);
    p = multiply_add(p, x, 0x1p+0);
    return p;
}

// exp2(r).
// From -0.03126 to 0.03126, it adds a relative error of 2^-57.0.
INLINE double fine_exp2_polynomial(double x) {
    double p = 0x1.43080670a2514p-13;
    p = multiply_add(p, x, 0x1.5d89bd9c31633p-10);
    p = multiply_add(p, x, 0x1.3b2ab6fe42f1ap-7);
    p = multiply_add(p, x, 0x1.c6b08d6e8c78p-5);
    p = multiply_add(p, x, 0x1.ebfbdff82c551p-3);
    p = multiply_add(p, x, 0x1.62e42fefa39fdp-1);
    p = multiply_add(p, x, 0x1p+0);
    return p;
}

// exp10(r).
// From -0.1506 to 0.1506, it adds a relative error of 2^-28.5.
INLINE float exp10_polynomial(float x) {
    float p = 0x1.a63d3p-3f;
    p = multiply_add(p, x, 0x1.156a34p-1f);
    p = multiply_add(p, x, 0x1.2bd9fep+0f);
    p = multiply_add(p, x, 0x1.046f9cp+1f);
    p = multiply_add(p, x, 0x1.53524ap+1f);
    p = multiply_add(p, x, 0x1.26bb1cp+1f);
    p = multiply_add(p, x, 0x1p+0f);
    return p;
}

// exp10(r).
// From -0.1506 to 0.1506, it adds a relative error of 2^-57.7.
INLINE double exp10_polynomial(double x) {
    double square = x * x, even = 0x1.f85ebb74b00ebp-13, odd = 0x1.2f6c03c5e32acp-10;
    even = multiply_add(even, square, 0x1.489961b8e08fap-8);
    odd = multiply_add(odd, square, 0x1.4116664fcdd61p-6);
    even = multiply_add(even, square, 0x1.16e4df1a7c6a9p-4);
    odd = multiply_add(odd, square, 0x1.a7ed709c9ae44p-3);
    even = multiply_add(even, square, 0x1.1429ffd210e8ep-1);
    odd = multiply_add(odd, square, 0x1.2bd7609fd665bp+0);
    even = multiply_add(even, square, 0x1.0470591de2b7bp+1);
    double p = multiply_add(odd, x, even);
    p = multiply_add(p, x, 0x1.53524c73cea6fp+1);
    p = multiply_add(p, x, 0x1.26bb1bbb55516p+1);
    p = multiply_add(p, x, 0x1p+0);
    return p;
}

// (expm1(r) - r) / r^2.
// From -0.3467 to 0.3467, it adds a relative error of 2^-26.1.
INLINE float expm1_polynomial(float x) {
    float p = 0x1.6b9c5cp-10f;
    p = multiply_add(p, x, 0x1.122546p-7f);
    p = multiply_add(p, x, 0x1.5556f2p-5f);
    p = multiply_add(p, x, 0x1.5554b4p-3f);
    p = multiply_add(p, x, 0x1.fffffep-2f);
    return p;
}

// (expm1(r) - r) / r^2.
// From -0.3467 to 0.3467, it adds a relative error of 2^-55.6.
INLINE double expm1_polynomial(double x) {
    double square = x * x, even = 0x1.ae956f267c5afp-26, odd = 0x1.28a1937f3f386p-22;
    even = multiply_add(even, square, 0x1.71de68e8dab88p-19);
    odd = multiply_add(odd, square, 0x1.a019a7b2cf9a8p-16);
    even = multiply_add(even, square, 0x1.a01a0185eee62p-13);
    odd = multiply_add(odd, square, 0x1.6c16c17ed016bp-10);
    even = multiply_add(even, square, 0x1.111111111514ap-7);
    double p = multiply_add(odd, x, even);
    p = multiply_add(p, x, 0x1.555555555225ap-5);
    p = multiply_add(p, x, 0x1.555555555554ep-3);
    p = multiply_add(p, x, 0x1.0000000000005p-1);
    return p;
}

// (expm1(2r) / 2 - r) / r^2.
// From -0.1734 to 0.1734, it adds a relative error of 2^-26.1.
INLINE float tanh_polynomial(float x) {
    float p = 0x1.6b9c5cp-5f;
    p = multiply_add(p, x, 0x1.122546p-3f);
    p = multiply_add(p, x, 0x1.5556f2p-2f);
    p = multiply_add(p, x, 0x1.5554b4p-1f);
    p = multiply_add(p, x, 0x1.fffffep-1f);
    return p;
}

// (expm1(2r) / 2 - r) / r^2.
// From -0.1734 to 0.1734, it adds a relative error of 2^-55.6.
INLINE double tanh_polynomial(double x) {
    double square = x * x, even = 0x1.ae956f267c5afp-16, odd = 0x1.28a1937f3f386p-13;
    even = multiply_add(even, square, 0x1.71de68e8dab88p-11);
    odd = multiply_add(odd, square, 0x1.a019a7b2cf9a8p-9);
    even = multiply_add(even, square, 0x1.a01a0185eee62p-7);
    odd = multiply_add(odd, square, 0x1.6c16c17ed016bp-5);
    even = multiply_add(even, square, 0x1.111111111514ap-3);
    double p = multiply_add(odd, x, even);
    p = multiply_add(p, x, 0x1.555555555225ap-2);
    p = multiply_add(p, x, 0x1.555555555554ep-1);
    p = multiply_add(p, x, 0x1.0000000000005p+0);
    return p;
}

// (sinh(r) - r) / r^3, of r^2.
// From 0 to 0.1202, it adds a relative error of 2^-34.3.
INLINE float sinh_polynomial(float x) {
    float p = 0x1.a2e336p-13f;
    p = multiply_add(p, x, 0x1.110fbep-7f);
    p = multiply_add(p, x, 0x1.555556p-3f);
    return p;
}

// (sinh(r) - r) / r^3, of r^2.
// From 0 to 0.1202, it adds a relative error of 2^-61.7.
INLINE double sinh_polynomial(double x) {
    double p = 0x1.af600905dfff4p-26;
    p = multiply_add(p, x, 0x1.71ddf7a74a28dp-19);
    p = multiply_add(p, x, 0x1.a01a01b022505p-13);
    p = multiply_add(p, x, 0x1.111111110f628p-7);
    p = multiply_add(p, x, 0x1.5555555555559p-3);
    return p;
}

// (cosh(r) - 1) / r^2, of r^2.
// From 0 to 0.1202, it adds a relative error of 2^-33.2.
INLINE float cosh_polynomial(float x) {
    float p = 0x1.6d4f12p-10f;
    p = multiply_add(p, x, 0x1.5554e6p-5f);
    p = multiply_add(p, x, 0x1p-1f);
    return p;
}

// (cosh(r) - 1) / r^2, of r^2.
// From 0 to 0.1202, it adds a relative error of 2^-58.0.
INLINE double cosh_polynomial(double x) {
    double p = 0x1.28b1af069eaa2p-22;
    p = multiply_add(p, x, 0x1.a019950da4c1p-16);
    p = multiply_add(p, x, 0x1.6c16c18639fcfp-10);
    p = multiply_add(p, x, 0x1.555555554fd73p-5);
    p = multiply_add(p, x, 0x1.000000000000cp-1);
    return p;
}
