// Copies between global and local memory. The work-items share each copy at once, so waiting is a barrier.
#include "extensions.h"
#include "group.h"

// Neighbouring work-items move neighbouring words, whatever the elements are, so that their accesses merge.
#define WORD_COPY(WORD, TO, FROM) \
    INLINE void copy_##WORD(TO void *to, const FROM void *from, size_t count, uint words, size_t to_stride, \
                            size_t from_stride) { \
        for (size_t i = get_local_linear_id(); i < count * words; i += group_size()) { \
            size_t start = i - i % words; \
            ((TO WORD *)to)[i + start * (to_stride - 1)] = ((const FROM WORD *)from)[i + start * (from_stride - 1)]; \
        } \
    }
#define ELEMENT_COPY(TO, FROM) \
    WORD_COPY(uchar, TO, FROM) WORD_COPY(ushort, TO, FROM) WORD_COPY(uint, TO, FROM) \
    INLINE void copy(TO void *to, const FROM void *from, size_t count, uint size, size_t to_stride, size_t from_stride) { \
        if (size == 1) copy_uchar(to, from, count, 1, to_stride, from_stride); \
        if (size == 2) copy_ushort(to, from, count, 1, to_stride, from_stride); \
        if (size >= 4) copy_uint(to, from, count, size / 4, to_stride, from_stride); \
    }
ELEMENT_COPY(local, global)
ELEMENT_COPY(global, local)

// The local side has no gaps.
#define COPIES(T) \
    BUILTIN event_t async_work_group_strided_copy(local T *to, const global T *from, size_t count, size_t stride, \
                                                  event_t event) { \
        copy(to, from, count, sizeof(T), 1, stride); \
        return event; \
    } \
    BUILTIN event_t async_work_group_strided_copy(global T *to, const local T *from, size_t count, size_t stride, \
                                                  event_t event) { \
        copy(to, from, count, sizeof(T), stride, 1); \
        return event; \
    } \
    BUILTIN event_t async_work_group_copy(local T *to, const global T *from, size_t count, event_t event) { \
        return async_work_group_strided_copy(to, from, count, 1, event); \
    } \
    BUILTIN event_t async_work_group_copy(global T *to, const local T *from, size_t count, event_t event) { \
        return async_work_group_strided_copy(to, from, count, 1, event); \
    } \
    /* A hint, which the hardware's own prefetching serves. */ \
    BUILTIN void prefetch(const global T *p, size_t count) {}
#define COPIES_OF_EACH_WIDTH(T) COPIES(T) COPIES(T##2) COPIES(T##3) COPIES(T##4) COPIES(T##8) COPIES(T##16)
EACH_SCALAR(COPIES_OF_EACH_WIDTH)

#define BOX_COPIES(TO, FROM) \
    BUILTIN event_t async_work_group_copy_3D3D(TO void *to, size_t to_offset, const FROM void *from, \
                                               size_t from_offset, size_t element_size, size_t width, size_t lines, \
                                               size_t planes, size_t from_line, size_t from_plane, size_t to_line, \
                                               size_t to_plane, event_t event) { \
        for (size_t z = 0; z < planes; z++) { \
            for (size_t y = 0; y < lines; y++) { \
                TO uchar *target = (TO uchar *)to + (to_offset + z * to_plane + y * to_line) * element_size; \
                const FROM uchar *source = \
                    (const FROM uchar *)from + (from_offset + z * from_plane + y * from_line) * element_size; \
                for (size_t i = get_local_linear_id(); i < width * element_size; i += group_size()) \
                    target[i] = source[i]; \
            } \
        } \
        return event; \
    } \
    BUILTIN event_t async_work_group_copy_2D2D(TO void *to, size_t to_offset, const FROM void *from, \
                                               size_t from_offset, size_t element_size, size_t width, size_t lines, \
                                               size_t from_line, size_t to_line, event_t event) { \
        return async_work_group_copy_3D3D(to, to_offset, from, from_offset, element_size, width, lines, 1, from_line, \
                                          0, to_line, 0, event); \
    }
BOX_COPIES(local, global)
BOX_COPIES(global, local)

BUILTIN void async_work_group_copy_fence(cl_mem_fence_flags flags) { __weft_barrier(); }
BUILTIN void wait_group_events(int count, generic event_t *events) { __weft_barrier(); }
