// Broadcasts, shuffles and rotations within a sub-group.
#include "group.h"

#define SHUFFLES(T) \
    BUILTIN T sub_group_broadcast(T x, uint lane) { \
        __weft_converge(); \
        return from_lane(x, lane); \
    } \
    BUILTIN T sub_group_non_uniform_broadcast(T x, uint lane) { return from_lane(x, lane); } \
    BUILTIN T sub_group_broadcast_first(T x) { return from_lane(x, first_lane(active_lanes())); } \
    BUILTIN T sub_group_shuffle(T x, uint lane) { return from_lane(x, lane); } \
    BUILTIN T sub_group_shuffle_xor(T x, uint mask) { return from_lane(x, __weft_lane() ^ mask); } \
    BUILTIN T sub_group_shuffle_up(T x, uint delta) { return from_lane(x, __weft_lane() - delta); } \
    BUILTIN T sub_group_shuffle_down(T x, uint delta) { return from_lane(x, __weft_lane() + delta); } \
    BUILTIN T sub_group_rotate(T x, int delta) { return from_lane(x, __weft_lane() + delta); } \
    BUILTIN T sub_group_clustered_rotate(T x, int delta, uint cluster) { \
        return from_lane(x, (__weft_lane() & -cluster) | ((__weft_lane() + delta) & (cluster - 1))); \
    } \
    BUILTIN T intel_sub_group_broadcast(T x, uint lane) { return sub_group_broadcast(x, lane); } \
    BUILTIN T intel_sub_group_shuffle(T x, uint lane) { return from_lane(x, lane); } \
    BUILTIN T intel_sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle_xor(x, mask); } \
    BUILTIN T intel_sub_group_shuffle_up(T previous, T current, uint delta) { \
        T outside = sub_group_shuffle_up(previous, delta), inside = sub_group_shuffle_up(current, delta); \
        return delta <= __weft_lane() ? inside : outside; \
    } \
    BUILTIN T intel_sub_group_shuffle_down(T current, T next, uint delta) { \
        T inside = sub_group_shuffle_down(current, delta), outside = sub_group_shuffle_down(next, delta); \
        return __weft_lane() + delta < __weft_lanes() ? inside : outside; \
    }
EACH_SCALAR(SHUFFLES)
