// Intel's block reads and writes. Each lane's elements lie a sub-group apart in a buffer, or a row apart in an image.
#include "../image/image.h"

INLINE int row_bytes(const global weft_image *image) {
    return image->width * __image_texel_size(__weft_image_format(image));
}

// `x` counts bytes. Past an edge, a read repeats the row's outer four bytes, and a write is dropped.
#define IMAGE_ACCESS(T) \
    typedef T __attribute__((aligned(1))) unaligned_##T; \
    INLINE T read_##T(const global weft_image *image, int x, int y) { \
        int last = row_bytes(image) - (int)sizeof(T); \
        x = x < 0 ? x & 3 : x > last ? row_bytes(image) - 4 + (x & 3) : x; \
        y = clamp(y, 0, (int)image->height - 1); \
        return last < 0 ? 0 : *(const global unaligned_##T *)(image->data + y * image->row_pitch + clamp(x, 0, last)); \
    } \
    INLINE void write_##T(const global weft_image *image, int x, int y, T value) { \
        if (x >= 0 && x <= row_bytes(image) - (int)sizeof(T) && (uint)y < image->height) \
            *(global unaligned_##T *)(image->data + y * image->row_pitch + x) = value; \
    }
EACH_UNSIGNED(IMAGE_ACCESS)

#define ELEMENT(T, vector, i) ((private T *)&vector)[i]

#define IN_BUFFER(SPACE, SUFFIX, T, VECTOR, N) \
    BUILTIN VECTOR intel_sub_group_block_read##SUFFIX(const SPACE T *p) { \
        VECTOR data; \
        UNROLLED for (uint i = 0; i < N; i++) ELEMENT(T, data, i) = p[i * __weft_lanes() + __weft_lane()]; \
        return data; \
    } \
    BUILTIN void intel_sub_group_block_write##SUFFIX(SPACE T *p, VECTOR data) { \
        UNROLLED for (uint i = 0; i < N; i++) p[i * __weft_lanes() + __weft_lane()] = ELEMENT(T, data, i); \
    }

#define DESCRIPTOR(image) __builtin_astype(image, const global weft_image *)
#define COLUMN(T, at) (at.x + (int)(__weft_lane() * sizeof(T)))

#define FROM_IMAGE(ACCESS, SUFFIX, T, VECTOR, N) \
    BUILTIN VECTOR intel_sub_group_block_read##SUFFIX(ACCESS image2d_t image, int2 at) { \
        VECTOR data; \
        UNROLLED for (int i = 0; i < N; i++) ELEMENT(T, data, i) = read_##T(DESCRIPTOR(image), COLUMN(T, at), at.y + i); \
        return data; \
    }
#define TO_IMAGE(ACCESS, SUFFIX, T, VECTOR, N) \
    BUILTIN void intel_sub_group_block_write##SUFFIX(ACCESS image2d_t image, int2 at, VECTOR data) { \
        UNROLLED for (int i = 0; i < N; i++) write_##T(DESCRIPTOR(image), COLUMN(T, at), at.y + i, ELEMENT(T, data, i)); \
    }

#define BLOCK(...) \
    IN_BUFFER(global, __VA_ARGS__) IN_BUFFER(local, __VA_ARGS__) \
    FROM_IMAGE(read_only, __VA_ARGS__) FROM_IMAGE(read_write, __VA_ARGS__) \
    TO_IMAGE(write_only, __VA_ARGS__) TO_IMAGE(read_write, __VA_ARGS__)
#define BLOCKS(SUFFIX, T) \
    BLOCK(SUFFIX, T, T, 1) BLOCK(SUFFIX##2, T, T##2, 2) BLOCK(SUFFIX##4, T, T##4, 4) BLOCK(SUFFIX##8, T, T##8, 8)
BLOCKS(, uint)
BLOCKS(_ui, uint)
BLOCKS(_ul, ulong)
BLOCKS(_us, ushort)
BLOCKS(_uc, uchar)
BLOCK(_ul16, ulong, ulong16, 16)
BLOCK(_us16, ushort, ushort16, 16)
BLOCK(_uc16, uchar, uchar16, 16)
