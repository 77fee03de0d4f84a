// Written by `scripts/coefficients.py`.
#pragma once

// The nearest values, and what some of them lack.
#define PI BY_PRECISION(0x1.921fb6p+1f, 0x1.921fb54442d18p+1)
#define ONE_OVER_PI BY_PRECISION(0x1.45f306p-2f, 0x1.45f306dc9c883p-2)
#define LN_2 BY_PRECISION(0x1.62e43p-1f, 0x1.62e42fefa39efp-1)
#define LOG2_E BY_PRECISION(0x1.715476p+0f, 0x1.71547652b82fep+0)
#define LOG2_E_REST BY_PRECISION(0x1.4ae0cp-26f, 0x1.777d0ffda0d24p-56)
#define LOG10_E BY_PRECISION(0x1.bcb7b2p-2f, 0x1.bcb7b1526e50ep-2)
#define LOG10_E_REST BY_PRECISION(-0x1.5b235ep-27f, 0x1.95355baaafad3p-57)
#define LOG2_10 BY_PRECISION(0x1.a934fp+1f, 0x1.a934f0979a371p+1)
#define CUBIC_TERM BY_PRECISION(0x1.ec709ep-1f, 0x1.ec709dc3a03fdp-1)
#define CUBIC_TERM_REST BY_PRECISION(-0x1.e2fe02p-28f, 0x1.d27f05548af0cp-55)
#define SQRT_HALF BY_PRECISION(0x1.6a09e6p-1f, 0x1.6a09e667f3bcdp-1)
#define SQRT_TWO_PI BY_PRECISION(0x1.40d932p+1f, 0x1.40d931ff62706p+1)
#define LN_SQRT_TWO_PI BY_PRECISION(0x1.d67f1cp-1f, 0x1.d67f1c864beb5p-1)

// A high part times an exponent is exact. Both parts are positive, so an infinite exponent is no harm.
#define LN_2_HIGH BY_PRECISION(0x1.62e4p-1f, 0x1.62e42fefa3p-1)
#define LN_2_LOW BY_PRECISION(0x1.7f7d1cp-20f, 0x1.3de6af278ece6p-42)
#define LOG10_2_HIGH BY_PRECISION(0x1.344p-2f, 0x1.34413509f7p-2)
#define LOG10_2_LOW BY_PRECISION(0x1.3509f6p-18f, 0x1.3fde623e2566bp-43)

// All three are positive, so that subtracting zero times each keeps the sign of a zero.
#define PI_HIGH BY_PRECISION(0x1.921fb4p+1f, 0x1.921fb54442d18p+1)
#define PI_MIDDLE BY_PRECISION(0x1.4442dp-23f, 0x1.1a62633145c06p-53)
#define PI_LOW BY_PRECISION(0x1.846988p-47f, 0x1.c1cd129024e08p-106)

// Pi times 2^62.
#define PI_FIXED_POINT 0xc90fdaa22168c235

// The fraction bits of 1 / (2 pi).
#define TURNS_PER_RADIAN \
    0x28be60db9391054a, 0x7f09d5f47d4d3770, 0x36d8a5664f10e410, 0x7f9458eaf7aef158, \
    0x6dc91b8e909374b8, 0x01924bba82746487, 0x3f877ac72c4a69cf, 0xba208d7d4baed121, \
    0x3a671c09ad17df90, 0x4e64758e60d4ce7d, 0x272117e2ef7e4a0e, 0xc7fe25fff7816603, \
    0xfbcbc462d6829b47, 0xdb4d9fb3c9f2c26d, 0xd3d18fd9a797fa8b, 0x5d49eeb1faf97c5e, \
    0xcf41ce7de294a4ba, 0x9afed7ec47e35742, 0x1580cc11bf1edaea, 0xfc33ef0826bd0d87

// 2^(k/16) for k from 0 to 15.
#define TWO_TO_THE_SIXTEENTHS \
    0x1p+0, 0x1.0b5586cf9890fp+0, 0x1.172b83c7d517bp+0, 0x1.2387a6e756238p+0, \
    0x1.306fe0a31b715p+0, 0x1.3dea64c123422p+0, 0x1.4bfdad5362a27p+0, 0x1.5ab07dd485429p+0, \
    0x1.6a09e667f3bcdp+0, 0x1.7a11473eb0187p+0, 0x1.8ace5422aa0dbp+0, 0x1.9c49182a3f09p+0, \
    0x1.ae89f995ad3adp+0, 0x1.c199bdd85529cp+0, 0x1.d5818dcfba487p+0, 0x1.ea4afa2a490dap+0
