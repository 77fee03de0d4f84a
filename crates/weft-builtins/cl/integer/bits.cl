// The integer functions that count and move bits.
#include "builtin.h"

#define BITS(T) (8 * (int)sizeof(T))

INLINE uchar rotate_left(uchar x, uchar count) { return __builtin_rotateleft8(x, count); }
INLINE ushort rotate_left(ushort x, ushort count) { return __builtin_rotateleft16(x, count); }
INLINE uint rotate_left(uint x, uint count) { return __builtin_rotateleft32(x, count); }
INLINE ulong rotate_left(ulong x, ulong count) { return __builtin_rotateleft64(x, count); }

#define BIT_FUNCTIONS(T, S, U) \
    BUILTIN T clz(T x) { return __builtin_clzg((U)x, BITS(T)); } \
    BUILTIN T ctz(T x) { return __builtin_ctzg((U)x, BITS(T)); } \
    BUILTIN T popcount(T x) { return __builtin_popcountg((U)x); } \
    BUILTIN T rotate(T x, T count) { return rotate_left((U)x, (U)count); } \
    BUILTIN T bit_reverse(T x) { return __builtin_elementwise_bitreverse((U)x); } \
    BUILTIN T bitfield_insert(T base, T insert, uint offset, uint count) { \
        U field = count ? (U)-1 >> (BITS(T) - count) << offset : 0; \
        return (base & ~field) | ((U)insert << offset & field); \
    } \
    BUILTIN S bitfield_extract_signed(T base, uint offset, uint count) { \
        return count ? (S)((U)base << (BITS(T) - offset - count)) >> (BITS(T) - count) : 0; \
    } \
    BUILTIN U bitfield_extract_unsigned(T base, uint offset, uint count) { \
        return count ? (U)((U)base << (BITS(T) - offset - count)) >> (BITS(T) - count) : 0; \
    }
EACH_INTEGER_WITH_TWINS(BIT_FUNCTIONS)
