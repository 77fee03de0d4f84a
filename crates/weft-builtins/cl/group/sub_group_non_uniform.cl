// Reductions and scans over the active lanes of a sub-group, or of each of its clusters.
#include "operations.h"

INLINE int previous_member(lane_set members) { return last_lane(members & lanes_below(__weft_lane())); }

INLINE lane_set active_lanes_of_cluster(uint size) {
    return active_lanes() & lanes_from(lanes_up_to(size - 1), __weft_lane() & -size);
}

// A lane that is off cannot pass values on, so the scan jumps along the list of members, twice as far each step.
#define COLLECTIVES(T, OP) \
    INLINE T scan_##OP(T x, lane_set members) { \
        int link = previous_member(members); \
        FOR_EACH_STEP(step) { \
            T before = from_lane(x, link); \
            int further = from_lane(link, link); \
            x = link >= 0 ? OP_##OP(T, before, x) : x; \
            link = link >= 0 ? further : link; \
        } \
        return x; \
    } \
    INLINE T reduce_##OP(T x, lane_set members) { return from_lane(scan_##OP(x, members), last_lane(members)); } \
    BUILTIN T sub_group_non_uniform_reduce_##OP(T x) { return reduce_##OP(x, active_lanes()); } \
    BUILTIN T sub_group_non_uniform_scan_inclusive_##OP(T x) { return scan_##OP(x, active_lanes()); } \
    BUILTIN T sub_group_non_uniform_scan_exclusive_##OP(T x) { \
        lane_set members = active_lanes(); \
        T before = from_lane(scan_##OP(x, members), previous_member(members)); \
        return previous_member(members) >= 0 ? before : IDENTITY_##OP(T); \
    } \
    BUILTIN T sub_group_clustered_reduce_##OP(T x, uint size) { return reduce_##OP(x, active_lanes_of_cluster(size)); }
EACH_SCALAR(COLLECTIVES, add)
EACH_SCALAR(COLLECTIVES, mul)
EACH_SCALAR(COLLECTIVES, min)
EACH_SCALAR(COLLECTIVES, max)
EACH_BITWISE(EACH_INTEGER, COLLECTIVES)

EACH_BITWISE(LOGICAL, sub_group_non_uniform_reduce)
EACH_BITWISE(LOGICAL, sub_group_non_uniform_scan_inclusive)
EACH_BITWISE(LOGICAL, sub_group_non_uniform_scan_exclusive)

#define CLUSTERED_LOGICAL(PREFIX, OP) \
    BUILTIN int PREFIX##_logical_##OP(int predicate, uint size) { return PREFIX##_##OP((int)(predicate != 0), size); }
EACH_BITWISE(CLUSTERED_LOGICAL, sub_group_clustered_reduce)
