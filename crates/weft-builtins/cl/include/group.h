// The sizes of the work-group, and the moving of values between the lanes of a sub-group.
#pragma once

#include "builtin.h"

INLINE uint group_size(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

// The value that `lane` holds.
#define FROM_LANE_32(T, U) \
    INLINE T from_lane(T x, uint lane) { return as_##T((U)__weft_shuffle(as_##U(x), lane)); }
FROM_LANE_32(char, uchar)
FROM_LANE_32(uchar, uchar)
FROM_LANE_32(short, ushort)
FROM_LANE_32(ushort, ushort)
FROM_LANE_32(half, ushort)
FROM_LANE_32(int, uint)
FROM_LANE_32(uint, uint)
FROM_LANE_32(float, uint)

INLINE ulong from_lane(ulong x, uint lane) {
    return (ulong)__weft_shuffle(x >> 32, lane) << 32 | __weft_shuffle(x, lane);
}
INLINE long from_lane(long x, uint lane) { return from_lane((ulong)x, lane); }
INLINE double from_lane(double x, uint lane) { return as_double(from_lane(as_ulong(x), lane)); }

// Sets of lanes, as bits. Where 32 bits hold a sub-group, these tests fold away and leave only 32-bit arithmetic.
typedef ulong lane_set;
INLINE bool is_wide(void) { return __weft_lanes() > 32; }
INLINE lane_set lanes_from(lane_set lanes, uint first) { return is_wide() ? lanes << first : (uint)lanes << first; }
INLINE lane_set active_lanes(void) { return __weft_ballot(true); }
INLINE lane_set lanes_below(uint lane) { return is_wide() ? (1ul << lane) - 1 : (1u << lane) - 1; }
INLINE lane_set lanes_up_to(uint lane) { return is_wide() ? (2ul << lane) - 1 : (2u << lane) - 1; }
INLINE lane_set all_lanes(void) { return lanes_up_to(__weft_lanes() - 1); }
INLINE uint count_lanes(lane_set lanes) { return is_wide() ? popcount(lanes) : popcount((uint)lanes); }
// Both give -1 for the empty set.
INLINE int first_lane(lane_set lanes) { return is_wide() ? __builtin_ctzg(lanes, -1) : __builtin_ctzg((uint)lanes, -1); }
INLINE int last_lane(lane_set lanes) {
    return is_wide() ? 63 - __builtin_clzg(lanes, 64) : 31 - __builtin_clzg((uint)lanes, 32);
}
