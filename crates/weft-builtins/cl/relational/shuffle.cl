// Permutations of the elements of one or two vectors.
#include "builtin.h"

#define SHUFFLE(T, U, FROM, TO) \
    BUILTIN T##TO shuffle(T##FROM x, U##TO mask) { \
        T##TO result; \
        UNROLLED for (int i = 0; i < TO; i++) result[i] = x[mask[i] & (FROM - 1)]; \
        return result; \
    } \
    BUILTIN T##TO shuffle2(T##FROM x, T##FROM y, U##TO mask) { \
        return (mask & (U)FROM) != (U)0 ? shuffle(y, mask) : shuffle(x, mask); \
    }
#define SHUFFLES_FROM(T, U, FROM) \
    SHUFFLE(T, U, FROM, 2) SHUFFLE(T, U, FROM, 4) SHUFFLE(T, U, FROM, 8) SHUFFLE(T, U, FROM, 16)
#define SHUFFLES(T, S, U) SHUFFLES_FROM(T, U, 2) SHUFFLES_FROM(T, U, 4) SHUFFLES_FROM(T, U, 8) SHUFFLES_FROM(T, U, 16)
EACH_SCALAR_WITH_TWINS(SHUFFLES)
