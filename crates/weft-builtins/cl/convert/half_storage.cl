// Loads and stores of halves, which convert from and to wider types.
#include "builtin.h"

// `stride` counts the elements from one offset to the next. Only the `a` forms pad three to four.
#define LOAD(name, n, stride, space) \
    BUILTIN float##n name(size_t offset, const space half *p) { \
        float##n result; \
        _Pragma("unroll") for (int i = 0; i < n; i++) result[i] = p[offset * stride + i]; \
        return result; \
    }
#define LOADS(n, space) LOAD(vload_half##n, n, n, space) LOAD(vloada_half##n, n, (n + n % 2), space)
#define LOADS_FROM(space) \
    BUILTIN float vload_half(size_t offset, const space half *p) { return p[offset]; } \
    EACH_WIDTH(LOADS, space)
EACH_READ_SPACE(LOADS_FROM)

#define STORE(name, n, stride, From, mode) \
    BUILTIN void name(From##n data, size_t offset, generic half *p) { \
        _Pragma("unroll") for (int i = 0; i < n; i++) p[offset * stride + i] = convert_half##mode(data[i]); \
    }
#define STORES(n, From, mode) \
    STORE(vstore_half##n##mode, n, n, From, mode) STORE(vstorea_half##n##mode, n, (n + n % 2), From, mode)
#define STORES_OF(From, mode) \
    BUILTIN void vstore_half##mode(From data, size_t offset, generic half *p) { \
        p[offset] = convert_half##mode(data); \
    } \
    EACH_WIDTH(STORES, From, mode)
#define MODE(mode) STORES_OF(float, mode) STORES_OF(double, mode)
MODE() MODE(_rte) MODE(_rtz) MODE(_rtp) MODE(_rtn)
