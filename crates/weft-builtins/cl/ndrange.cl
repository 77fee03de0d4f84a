// The ranges of device-side launches. A local size of zero leaves the choice to the device.
#include "builtin.h"

INLINE ndrange_t range(uint dimensions, const generic size_t *offset, const generic size_t *global_size,
                       const generic size_t *local_size) {
    ndrange_t range = {dimensions};
    UNROLLED for (uint d = 0; d < 3; d++) {
        range.globalWorkOffset[d] = offset && d < dimensions ? offset[d] : 0;
        range.globalWorkSize[d] = d < dimensions ? global_size[d] : 1;
        range.localWorkSize[d] = !local_size ? 0 : d < dimensions ? local_size[d] : 1;
    }
    return range;
}

#define RANGES(N) \
    BUILTIN ndrange_t ndrange_##N##D(const size_t size[N]) { return range(N, NULL, size, NULL); } \
    BUILTIN ndrange_t ndrange_##N##D(const size_t size[N], const size_t group[N]) { return range(N, NULL, size, group); } \
    BUILTIN ndrange_t ndrange_##N##D(const size_t offset[N], const size_t size[N], const size_t group[N]) { \
        return range(N, offset, size, group); \
    }
RANGES(2)
RANGES(3)

BUILTIN ndrange_t ndrange_1D(size_t size) { return range(1, NULL, &size, NULL); }
BUILTIN ndrange_t ndrange_1D(size_t size, size_t group) { return range(1, NULL, &size, &group); }
BUILTIN ndrange_t ndrange_1D(size_t offset, size_t size, size_t group) { return range(1, &offset, &size, &group); }
