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

// Sets of lanes, as bits.
INLINE uint active_lanes(void) { return __weft_ballot(true); }
INLINE uint lanes_below(uint lane) { return (1u << lane) - 1; }
INLINE uint lanes_up_to(uint lane) { return (2u << lane) - 1; }
INLINE uint all_lanes(void) { return lanes_up_to(__weft_lanes() - 1); }
// Both give -1 for the empty set.
INLINE int first_lane(uint lanes) { return __builtin_ctzg(lanes, -1); }
INLINE int last_lane(uint lanes) { return 31 - __builtin_clzg(lanes, 32); }
