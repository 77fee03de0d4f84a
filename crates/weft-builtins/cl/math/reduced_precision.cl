// The `half_*` and `native_*` functions. Programs lean on more accuracy than these promise, so most are the full
// function. A device with instructions for them has its own.
#include "builtin.h"

#define SAME_AS(name, target) \
    BUILTIN float name(float x) { return target(x); }
#define BOTH(name) SAME_AS(native_##name, name) SAME_AS(half_##name, name)

BOTH(exp) BOTH(exp2) BOTH(exp10) BOTH(log) BOTH(log2) BOTH(log10) BOTH(sqrt) BOTH(rsqrt) BOTH(tan)
SAME_AS(half_sin, sin) SAME_AS(half_cos, cos)

BUILTIN float native_recip(float x) { return 1 / x; }
BUILTIN float half_recip(float x) { return 1 / x; }
BUILTIN float native_divide(float x, float y) { return x / y; }
BUILTIN float half_divide(float x, float y) { return x / y; }
BUILTIN float native_powr(float x, float y) { return native_exp2(y * native_log2(x)); }
BUILTIN float half_powr(float x, float y) { return exp2(y * log2(x)); }
