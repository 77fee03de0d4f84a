// Sub-groups: their sizes, barriers, votes and ballots.
#include "group.h"

INLINE uint sub_groups_in(uint work_items) { return (work_items + __weft_lanes() - 1) / __weft_lanes(); }

BUILTIN uint get_max_sub_group_size(void) { return __weft_lanes(); }
BUILTIN uint get_sub_group_id(void) { return __weft_sub_group_id(); }
BUILTIN uint get_sub_group_local_id(void) { return __weft_lane(); }
BUILTIN uint get_num_sub_groups(void) { return sub_groups_in(group_size()); }

BUILTIN uint get_enqueued_num_sub_groups(void) {
    return sub_groups_in(get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2));
}

BUILTIN uint get_sub_group_size(void) {
    // The first test folds away where the local size is known.
    if (group_size() % __weft_lanes() == 0) return __weft_lanes();
    return min(__weft_lanes(), group_size() - __weft_sub_group_id() * __weft_lanes());
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) {
    __weft_converge();
    __weft_sub_group_barrier();
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    if (scope != memory_scope_sub_group) atomic_work_item_fence(flags, memory_order_acq_rel, memory_scope_all_devices);
    sub_group_barrier(flags);
    if (scope != memory_scope_sub_group) atomic_work_item_fence(flags, memory_order_acquire, memory_scope_all_devices);
}

BUILTIN int sub_group_non_uniform_any(int predicate) { return __weft_ballot(predicate) != 0; }
BUILTIN int sub_group_non_uniform_all(int predicate) { return __weft_ballot(!predicate) == 0; }
BUILTIN int sub_group_elect(void) { return __weft_lane() == first_lane(active_lanes()); }

BUILTIN int sub_group_any(int predicate) {
    __weft_converge();
    return sub_group_non_uniform_any(predicate);
}

BUILTIN int sub_group_all(int predicate) {
    __weft_converge();
    return sub_group_non_uniform_all(predicate);
}

#define ALL_EQUAL(T) \
    BUILTIN int sub_group_non_uniform_all_equal(T x) { \
        return sub_group_non_uniform_all(x == from_lane(x, first_lane(active_lanes()))); \
    }
EACH_SCALAR(ALL_EQUAL)

// A sub-group fits the first two words of a ballot.
INLINE uint4 ballot_of(lane_set lanes) {
    lanes &= all_lanes();
    return (uint4)((uint)lanes, (uint)(lanes >> 32), 0, 0);
}
INLINE lane_set lanes_of(uint4 ballot) { return ((ulong)ballot.y << 32 | ballot.x) & all_lanes(); }

BUILTIN uint4 sub_group_ballot(int predicate) { return ballot_of(__weft_ballot(predicate)); }
BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return (lanes_of(ballot) & lanes_from(1, __weft_lane())) != 0; }
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return count_lanes(lanes_of(ballot)); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return first_lane(lanes_of(ballot)); }
BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) { return last_lane(lanes_of(ballot)); }

BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) {
    return count_lanes(lanes_of(ballot) & lanes_up_to(__weft_lane()));
}

BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) {
    return count_lanes(lanes_of(ballot) & lanes_below(__weft_lane()));
}

BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint index) {
    uint2 half_ballot = index & 64 ? ballot.hi : ballot.lo;
    return (index & 32 ? half_ballot.y : half_ballot.x) >> index & 1;
}

BUILTIN uint4 get_sub_group_eq_mask(void) { return ballot_of(lanes_from(1, __weft_lane())); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return ballot_of(lanes_below(__weft_lane())); }
BUILTIN uint4 get_sub_group_le_mask(void) { return ballot_of(lanes_up_to(__weft_lane())); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return ballot_of(~lanes_below(__weft_lane())); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return ballot_of(~lanes_up_to(__weft_lane())); }
