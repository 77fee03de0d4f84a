// Broadcasts, votes, reductions and scans over a work-group. Each ends with a barrier that frees the scratch words.
#include "extensions.h"
#include "operations.h"

#define WORD(T, index) (*(local T *)(__weft_group_scratch() + (index)))

#define BROADCASTS(T) \
    INLINE T broadcast_from(bool source, T x) { \
        if (source) WORD(T, 0) = x; \
        __weft_barrier(); \
        x = WORD(T, 0); \
        __weft_barrier(); \
        return x; \
    } \
    BUILTIN T work_group_broadcast(T value, size_t x) { return broadcast_from(get_local_linear_id() == x, value); } \
    BUILTIN T work_group_broadcast(T value, size_t x, size_t y) { return work_group_broadcast(value, x, y, 0); } \
    BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) { \
        return broadcast_from((get_local_id(0) == x) & (get_local_id(1) == y) & (get_local_id(2) == z), value); \
    }

#define COLLECTIVES(T, OP) \
    WHOLE_SUB_GROUP(T, OP) \
    /* Leaves in each sub-group's word the result up to its end. The first sub-group scans the words. */ \
    INLINE void scan_totals_##OP(T total, bool holder) { \
        if (holder) WORD(T, __weft_sub_group_id()) = total; \
        __weft_barrier(); \
        if (__weft_sub_group_id() == 0) { \
            T carry = IDENTITY_##OP(T); \
            for (uint first = 0; first < get_num_sub_groups(); first += __weft_lanes()) { \
                uint word = first + __weft_lane(); \
                bool inside = word < get_num_sub_groups(); \
                T scanned = scan_##OP((T)(inside ? WORD(T, word) : IDENTITY_##OP(T))); \
                scanned = first ? OP_##OP(T, carry, scanned) : scanned; \
                carry = from_lane(scanned, __weft_lanes() - 1); \
                if (inside) WORD(T, word) = scanned; \
            } \
        } \
        __weft_barrier(); \
    } \
    INLINE T group_scan_##OP(T x, bool exclusive) { \
        x = scan_##OP(x); \
        T total = x; \
        if (exclusive) { \
            T before = from_lane(x, __weft_lane() - 1); \
            x = __weft_lane() ? before : IDENTITY_##OP(T); \
        } \
        scan_totals_##OP(total, __weft_lane() == get_sub_group_size() - 1); \
        if (__weft_sub_group_id()) { \
            T before = WORD(T, __weft_sub_group_id() - 1); \
            x = OP_##OP(T, before, x); \
        } \
        __weft_barrier(); \
        return x; \
    } \
    BUILTIN T work_group_scan_inclusive_##OP(T x) { return group_scan_##OP(x, false); } \
    BUILTIN T work_group_scan_exclusive_##OP(T x) { return group_scan_##OP(x, true); } \
    BUILTIN T work_group_reduce_##OP(T x) { \
        scan_totals_##OP(reduce_##OP(x), __weft_lane() == 0); \
        x = WORD(T, get_num_sub_groups() - 1); \
        __weft_barrier(); \
        return x; \
    }

// Only SPIR-V can name the collectives of 8-bit and 16-bit integers.
EACH_SCALAR(BROADCASTS)
EACH_SCALAR(COLLECTIVES, add)
EACH_SCALAR(COLLECTIVES, mul)
EACH_SCALAR(COLLECTIVES, min)
EACH_SCALAR(COLLECTIVES, max)
EACH_BITWISE(EACH_INTEGER, COLLECTIVES)
EACH_BITWISE(LOGICAL, work_group_reduce)
EACH_BITWISE(LOGICAL, work_group_scan_inclusive)
EACH_BITWISE(LOGICAL, work_group_scan_exclusive)

BUILTIN int work_group_any(int predicate) { return work_group_reduce_logical_or(predicate); }
BUILTIN int work_group_all(int predicate) { return work_group_reduce_logical_and(predicate); }
