// Loads of vectors that are aligned only as their elements are.
#include "builtin.h"

#define LOAD(N, SPACE, T) \
    BUILTIN T##N vload##N(size_t offset, const SPACE T *p) { \
        typedef T##N __attribute__((aligned(sizeof(T)))) unaligned; \
        return *(const SPACE unaligned *)(p + offset * N); \
    }
#define LOADS_FROM(SPACE, T) \
    LOAD(2, SPACE, T) LOAD(4, SPACE, T) LOAD(8, SPACE, T) LOAD(16, SPACE, T) \
    BUILTIN T##3 vload3(size_t offset, const SPACE T *p) { \
        p += offset * 3; \
        return (T##3)(p[0], p[1], p[2]); \
    }
#define LOADS(T) EACH_READ_SPACE(LOADS_FROM, T)
EACH_SCALAR(LOADS)
