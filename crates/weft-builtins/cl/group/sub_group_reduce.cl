// Reductions and scans over a whole sub-group.
#include "operations.h"

#define COLLECTIVES(T, OP) \
    WHOLE_SUB_GROUP(T, OP) \
    BUILTIN T sub_group_reduce_##OP(T x) { return reduce_##OP(x); } \
    BUILTIN T sub_group_scan_inclusive_##OP(T x) { return scan_##OP(x); } \
    BUILTIN T sub_group_scan_exclusive_##OP(T x) { \
        T before = from_lane(scan_##OP(x), __weft_lane() - 1); \
        return __weft_lane() ? before : IDENTITY_##OP(T); \
    }
EACH_SCALAR(COLLECTIVES, add)
EACH_SCALAR(COLLECTIVES, min)
EACH_SCALAR(COLLECTIVES, max)
// Only SPIR-V can name these, through `SPV_KHR_uniform_group_instructions`.
EACH_SCALAR(COLLECTIVES, mul)
EACH_BITWISE(EACH_INTEGER, COLLECTIVES)
EACH_BITWISE(LOGICAL, sub_group_reduce)
EACH_BITWISE(LOGICAL, sub_group_scan_inclusive)
EACH_BITWISE(LOGICAL, sub_group_scan_exclusive)

#define INTEL_NAMES(T, OP) \
    BUILTIN T intel_sub_group_reduce_##OP(T x) { return sub_group_reduce_##OP(x); } \
    BUILTIN T intel_sub_group_scan_inclusive_##OP(T x) { return sub_group_scan_inclusive_##OP(x); } \
    BUILTIN T intel_sub_group_scan_exclusive_##OP(T x) { return sub_group_scan_exclusive_##OP(x); }
#define INTEL_COLLECTIVES(T) INTEL_NAMES(T, add) INTEL_NAMES(T, min) INTEL_NAMES(T, max)
INTEL_COLLECTIVES(char)
INTEL_COLLECTIVES(uchar)
INTEL_COLLECTIVES(short)
INTEL_COLLECTIVES(ushort)
