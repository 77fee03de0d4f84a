// Functions of `float` that the card's special function unit computes well enough. PTX's manual gives the errors.
#include "builtin.h"

// At most 2 ulp each, as OpenCL asks.
BUILTIN float rsqrt(float x) { return __nvvm_rsqrt_approx_f(x); }
BUILTIN float exp2(float x) { return __nvvm_ex2_approx_f(x); }

BUILTIN float native_sqrt(float x) { return __nvvm_sqrt_approx_ftz_f(x); }
BUILTIN float native_rsqrt(float x) { return __nvvm_rsqrt_approx_ftz_f(x); }
BUILTIN float native_recip(float x) { return __nvvm_rcp_approx_ftz_f(x); }
BUILTIN float native_divide(float x, float y) { return __nvvm_div_approx_ftz_f(x, y); }
BUILTIN float native_exp2(float x) { return __nvvm_ex2_approx_ftz_f(x); }
BUILTIN float native_exp(float x) { return native_exp2(x * M_LOG2E_F); }
BUILTIN float native_exp10(float x) { return native_exp2(x * (M_LN10_F * M_LOG2E_F)); }
BUILTIN float native_log2(float x) { return __nvvm_lg2_approx_ftz_f(x); }
BUILTIN float native_log(float x) { return native_log2(x) * M_LN2_F; }
BUILTIN float native_log10(float x) { return native_log2(x) * (M_LN2_F * M_LOG10E_F); }
BUILTIN float native_sin(float x) { return __nvvm_sin_approx_ftz_f(x); }
BUILTIN float native_cos(float x) { return __nvvm_cos_approx_ftz_f(x); }
BUILTIN float native_tan(float x) { return native_divide(native_sin(x), native_cos(x)); }
BUILTIN float native_powr(float x, float y) { return native_exp2(y * native_log2(x)); }
