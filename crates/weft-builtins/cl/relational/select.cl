// Choices by a condition, and tests of a whole vector of conditions.
#include "builtin.h"

// A scalar condition holds when it is not zero, and an element of a vector when its top bit is set.
#define SELECT_VECTOR(N, T, S, U) \
    BUILTIN T##N select(T##N a, T##N b, S##N c) { return c < (S)0 ? b : a; } \
    BUILTIN T##N select(T##N a, T##N b, U##N c) { return select(a, b, as_##S##N(c)); }
#define SELECT(T, S, U) \
    BUILTIN T select(T a, T b, S c) { return c ? b : a; } \
    BUILTIN T select(T a, T b, U c) { return c ? b : a; } \
    BUILTIN T bitselect(T a, T b, T c) { return as_##T((U)(as_##U(a) ^ ((as_##U(a) ^ as_##U(b)) & as_##U(c)))); } \
    EACH_WIDTH(SELECT_VECTOR, T, S, U)
EACH_SCALAR_WITH_TWINS(SELECT)

#define FOLD_2(x, OP) (x.s0 OP x.s1)
#define FOLD_3(x, OP) (x.s0 OP x.s1 OP x.s2)
#define FOLD_4(x, OP) (FOLD_2(x.lo, OP) OP FOLD_2(x.hi, OP))
#define FOLD_8(x, OP) (FOLD_4(x.lo, OP) OP FOLD_4(x.hi, OP))
#define FOLD_16(x, OP) (FOLD_8(x.lo, OP) OP FOLD_8(x.hi, OP))

#define ANY_ALL_VECTOR(N, T) \
    BUILTIN int any(T##N x) { return FOLD_##N(x, |) < 0; } \
    BUILTIN int all(T##N x) { return FOLD_##N(x, &) < 0; }
#define ANY_ALL(T) \
    BUILTIN int any(T x) { return x < 0; } \
    BUILTIN int all(T x) { return x < 0; } \
    EACH_WIDTH(ANY_ALL_VECTOR, T)
EACH_SIGNED(ANY_ALL)
