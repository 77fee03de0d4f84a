// Dot products of four bytes: with an accumulator, and of packed words.
#include "builtin.h"

#define DOT(RESULT, A, B, SIGNS) \
    BUILTIN RESULT dot_acc_sat(A a, B b, RESULT sum) { return add_sat(dot(a, b), sum); } \
    BUILTIN RESULT dot_4x8packed_##SIGNS##_##RESULT(uint a, uint b) { return dot(as_##A(a), as_##B(b)); } \
    BUILTIN RESULT dot_acc_sat_4x8packed_##SIGNS##_##RESULT(uint a, uint b, RESULT sum) { \
        return dot_acc_sat(as_##A(a), as_##B(b), sum); \
    }
DOT(uint, uchar4, uchar4, uu)
DOT(int, char4, char4, ss)
DOT(int, uchar4, char4, us)
DOT(int, char4, uchar4, su)
