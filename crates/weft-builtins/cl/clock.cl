// `cl_khr_kernel_clock`. One counter serves every scope.
#include "builtin.h"

#define CLOCK(SCOPE) \
    BUILTIN ulong clock_read_##SCOPE(void) { return __weft_clock(); } \
    BUILTIN uint2 clock_read_hilo_##SCOPE(void) { return as_uint2(__weft_clock()); }
CLOCK(device)
CLOCK(work_group)
CLOCK(sub_group)
