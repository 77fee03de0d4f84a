// Stores of vectors that are aligned only as their elements are.
#include "builtin.h"

#define STORE(N, SPACE, T) \
    BUILTIN void vstore##N(T##N data, size_t offset, SPACE T *p) { \
        typedef T##N __attribute__((aligned(sizeof(T)))) unaligned; \
        *(SPACE unaligned *)(p + offset * N) = data; \
    }
#define STORES_TO(SPACE, T) \
    STORE(2, SPACE, T) STORE(4, SPACE, T) STORE(8, SPACE, T) STORE(16, SPACE, T) \
    BUILTIN void vstore3(T##3 data, size_t offset, SPACE T *p) { \
        p += offset * 3; \
        p[0] = data.x; \
        p[1] = data.y; \
        p[2] = data.z; \
    }
#define STORES(T) EACH_WRITE_SPACE(STORES_TO, T)
EACH_SCALAR(STORES)
