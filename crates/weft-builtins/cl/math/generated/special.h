// Written by `scripts/coefficients.py`.
#pragma once

// erf(x) / x, of x^2.
// From 0 to 16, it adds a relative error of 2^-24.1.
INLINE float erf_numerator(float x) {
    float p = 0x1.e71d6p-20f;
    p = multiply_add(p, x, 0x1.2db6ccp-12f);
    p = multiply_add(p, x, 0x1.1bd164p-8f);
    p = multiply_add(p, x, 0x1.be53e4p-5f);
    p = multiply_add(p, x, 0x1.a3b1a8p-3f);
    p = multiply_add(p, x, 0x1.20dd74p+0f);
    return p;
}
INLINE float erf_denominator(float x) {
    float p = 0x1.2c365ap-15f;
    p = multiply_add(p, x, 0x1.4fb43p-10f);
    p = multiply_add(p, x, 0x1.0811fap-6f);
    p = multiply_add(p, x, 0x1.eb4756p-4f);
    p = multiply_add(p, x, 0x1.07a6ep-1f);
    p = multiply_add(p, x, 0x1p+0f);
    return p;
}

// log(erfc(a)) / a.
// From 0 to 6, it adds a relative error of 2^-50.6.
INLINE double erf_numerator(double x) {
    double p = 0x1.4d4706811c66fp-11;
    p = multiply_add(p, x, 0x1.2916fe9fd11p-8);
    p = multiply_add(p, x, 0x1.0be1a24738e3cp-9);
    p = multiply_add(p, x, -0x1.9044537b27c7dp-4);
    p = multiply_add(p, x, -0x1.07e45bc165fd8p-1);
    p = multiply_add(p, x, -0x1.4d494f4373d11p+0);
    p = multiply_add(p, x, -0x1.c835ad5c331e4p+0);
    p = multiply_add(p, x, -0x1.20dd750429b6ap+0);
    return p;
}
INLINE double erf_denominator(double x) {
    double p = 0x1.224a4f606f828p-26;
    p = multiply_add(p, x, -0x1.4dc61132bd021p-11);
    p = multiply_add(p, x, -0x1.26a499b5c8bafp-8);
    p = multiply_add(p, x, 0x1.db3322d6e50d6p-13);
    p = multiply_add(p, x, 0x1.ad622b0835a1bp-4);
    p = multiply_add(p, x, 0x1.f5bbcde6b1ed1p-2);
    p = multiply_add(p, x, 0x1.03df6d90dc35cp+0);
    p = multiply_add(p, x, 0x1p+0);
    return p;
}

// erfc(a) * exp(a^2) * (a + 3), of (a - 3) / (a + 3).
// From -1 to 0.5556, it adds a relative error of 2^-27.0.
INLINE float erfc_polynomial(float x) {
    float square = x * x, even = -0x1.494374p-12f, odd = -0x1.eb5846p-12f;
    even = multiply_add(even, square, 0x1.929056p-9f);
    odd = multiply_add(odd, square, -0x1.453cfp-10f);
    even = multiply_add(even, square, -0x1.b7b4e6p-6f);
    odd = multiply_add(odd, square, 0x1.e99bfcp-4f);
    even = multiply_add(even, square, -0x1.3deadcp-2f);
    float p = multiply_add(odd, x, even);
    p = multiply_add(p, x, 0x1.2e3258p-1f);
    p = multiply_add(p, x, -0x1.c44c48p-1f);
    p = multiply_add(p, x, 0x1.12f21ep+0f);
    return p;
}

// erfc(a) * exp(a^2) * (a + 3), of (a - 3) / (a + 3).
// From -1 to 0.8033, it adds a relative error of 2^-53.4.
INLINE double erfc_polynomial(double x) {
    double square = x * x, even = -0x1.d03d42ec89fa3p-29, odd = -0x1.f159b97794e65p-30;
    even = multiply_add(even, square, 0x1.4b7de019399e6p-25);
    odd = multiply_add(odd, square, 0x1.7bcf56cf5fc15p-25);
    even = multiply_add(even, square, -0x1.d4cf1c2a6995dp-23);
    odd = multiply_add(odd, square, -0x1.b171c353c3d16p-22);
    even = multiply_add(even, square, 0x1.090e8b56bbe83p-20);
    odd = multiply_add(odd, square, 0x1.72a64a85e2d6ap-19);
    even = multiply_add(even, square, -0x1.3e59f1c357982p-18);
    odd = multiply_add(odd, square, -0x1.25135f0396c35p-16);
    even = multiply_add(even, square, 0x1.fdf8307e45aa9p-16);
    odd = multiply_add(odd, square, 0x1.c324aa31f7f35p-14);
    even = multiply_add(even, square, -0x1.2238e89fb8ea8p-12);
    odd = multiply_add(odd, square, -0x1.1f78de18c0111p-11);
    even = multiply_add(even, square, 0x1.8dae39e19bc31p-9);
    odd = multiply_add(odd, square, -0x1.3dd3e73c4378dp-10);
    even = multiply_add(even, square, -0x1.b78993d648eeep-6);
    odd = multiply_add(odd, square, 0x1.e995f11b21915p-4);
    even = multiply_add(even, square, -0x1.3deb21415ddf2p-2);
    double p = multiply_add(odd, x, even);
    p = multiply_add(p, x, 0x1.2e326945de223p-1);
    p = multiply_add(p, x, -0x1.c44c471baa377p-1);
    p = multiply_add(p, x, 0x1.12f21ddd9f5e2p+0);
    return p;
}

// (1 / gamma(1 + r) - 1) / r.
// From -0.5 to 0.5, it adds a relative error of 2^-57.5.
INLINE double gamma_polynomial(double x) {
    double square = x * x, even = 0x1.6f8fd7fb400f8p-28, odd = 0x1.268de1c54c339p-28;
    even = multiply_add(even, square, -0x1.ba337e86c59d6p-23);
    odd = multiply_add(odd, square, 0x1.306ccc17f27c3p-20);
    even = multiply_add(even, square, -0x1.4fa61d11514a5p-20);
    odd = multiply_add(odd, square, -0x1.51cfce1e20bc5p-16);
    even = multiply_add(even, square, 0x1.0c8a7603e2975p-13);
    odd = multiply_add(odd, square, -0x1.c364f856bd27dp-13);
    even = multiply_add(even, square, -0x1.317112c4b849fp-10);
    odd = multiply_add(odd, square, 0x1.d919c5240c18cp-8);
    even = multiply_add(even, square, -0x1.3b4af28494bedp-7);
    odd = multiply_add(odd, square, -0x1.59af103c2f292p-5);
    even = multiply_add(even, square, 0x1.5512320b44029p-3);
    double p = multiply_add(odd, x, even);
    p = multiply_add(p, x, -0x1.5815e8fa2716ep-5);
    p = multiply_add(p, x, -0x1.4fcf4026afa2ep-1);
    p = multiply_add(p, x, 0x1.2788cfc6fb619p-1);
    return p;
}

// x times what Stirling's formula lacks of log(gamma(x)), of 1 / x^2.
// From 0 to 0.001736, it adds a relative error of 2^-59.5.
INLINE double stirling_polynomial(double x) {
    double p = -0x1.365c88ee6d679p-11;
    p = multiply_add(p, x, 0x1.a0196f7133895p-11);
    p = multiply_add(p, x, -0x1.6c16c16792c4p-9);
    p = multiply_add(p, x, 0x1.5555555555542p-4);
    return p;
}
