// The image functions of OpenCL C, for every image type, access qualifier and colour type.

#include "image.h"

#define IMAGE __builtin_astype(image, image_ref)
// The format is asked for here, so that it is a constant by the time the code for all formats is inlined.
#define SUBJECT IMAGE, __weft_image_format(IMAGE)
#define SAMPLER ((sampler_bits)__builtin_astype(sampler, constant void *))

// How each kind of image has its coordinates: their width, that of its gradients, and their place in a 4-vector.
#define KIND_1D 1, false, , , POINT_1
#define KIND_1D_ARRAY 1, true, 2, , POINT_1_LAYER
#define KIND_2D 2, false, 2, 2, POINT_2
#define KIND_2D_ARRAY 2, true, 4, 2, POINT_3
#define KIND_3D 3, false, 4, 4, POINT_3
#define POINT_1(type, at) (type)(at, 0, 0, 0)
#define POINT_1_LAYER(type, at) (type)(at.x, 0, at.y, 0)
#define POINT_2(type, at) (type)(at, 0, 0)
#define POINT_3(type, at) (type)(at.xyz, 0)

// Each colour type: the functions' suffix, the type, its 1, and its conversions from and to `uint4`.
#define COLOUR_FLOAT f, float4, ONE_AS_FLOAT, as_float4, as_uint4
#define COLOUR_HALF h, half4, ONE_AS_FLOAT, HALF_FROM_BITS, HALF_TO_BITS
#define COLOUR_INT i, int4, ONE_AS_INTEGER, as_int4, as_uint4
#define COLOUR_UINT ui, uint4, ONE_AS_INTEGER, as_uint4, as_uint4
#define COLOUR_DEPTH f, float, ONE_AS_FLOAT, DEPTH_FROM_BITS, DEPTH_TO_BITS
#define HALF_FROM_BITS(bits) convert_half4(as_float4(bits))
#define HALF_TO_BITS(colour) as_uint4(convert_float4(colour))
#define DEPTH_FROM_BITS(bits) as_float((bits).x)
#define DEPTH_TO_BITS(depth) (uint4)(as_uint(depth), 0, 0, 0)

#define APPLY(macro, ...) macro(__VA_ARGS__)

#define DIRECT(image_type, dims, arrayed, n, g, point, suffix, type, one, from_bits, to_bits, read, write)             \
    BUILTIN type read_image##suffix(read image_type image, int##n at) {                                                \
        return from_bits(__image_fetch(SUBJECT, dims, arrayed, CLK_ADDRESS_CLAMP, point(int4, at), one));              \
    }                                                                                                                  \
    BUILTIN void write_image##suffix(write image_type image, int##n at, type colour) {                                 \
        __image_write(SUBJECT, dims, arrayed, point(int4, at), 0, to_bits(colour));                                    \
    }

#define SAMPLED(image_type, dims, arrayed, n, g, point, suffix, type, one, from_bits, to_bits)                         \
    BUILTIN type read_image##suffix(read_only image_type image, sampler_t sampler, int##n at) {                        \
        return from_bits(__image_fetch(SUBJECT, dims, arrayed, SAMPLER, point(int4, at), one));                        \
    }                                                                                                                  \
    BUILTIN type read_image##suffix(read_only image_type image, sampler_t sampler, float##n at) {                      \
        return from_bits(__image_sample(SUBJECT, dims, arrayed, SAMPLER, point(float4, at), one));                     \
    }

#define MIPMAPPED(image_type, dims, arrayed, n, g, point, suffix, type, one, from_bits, to_bits, read, write)          \
    BUILTIN type read_image##suffix(read image_type image, sampler_t sampler, float##n at, float lod) {                \
        return from_bits(__image_sample_lod(SUBJECT, dims, arrayed, SAMPLER, point(float4, at), lod, one));            \
    }                                                                                                                  \
    BUILTIN type read_image##suffix(read image_type image, sampler_t sampler, float##n at, float##g x, float##g y) {   \
        float lod = __image_lod(IMAGE, POINT_##dims(float4, x), POINT_##dims(float4, y));                              \
        return from_bits(__image_sample_lod(SUBJECT, dims, arrayed, SAMPLER, point(float4, at), lod, one));            \
    }                                                                                                                  \
    BUILTIN void write_image##suffix(write image_type image, int##n at, int lod, type colour) {                        \
        __image_write(SUBJECT, dims, arrayed, point(int4, at), lod, to_bits(colour));                                  \
    }

#define UNSAMPLED_ACCESS(...)                                                                                          \
    APPLY(DIRECT, __VA_ARGS__, read_only, write_only) APPLY(DIRECT, __VA_ARGS__, read_write, read_write)
#define ALL_ACCESS(...)                                                                                                \
    UNSAMPLED_ACCESS(__VA_ARGS__)                                                                                      \
    APPLY(SAMPLED, __VA_ARGS__)                                                                                        \
    APPLY(MIPMAPPED, __VA_ARGS__, read_only, write_only) APPLY(MIPMAPPED, __VA_ARGS__, read_write, read_write)
#define EACH_COLOUR(access, ...)                                                                                       \
    access(__VA_ARGS__, COLOUR_FLOAT) access(__VA_ARGS__, COLOUR_HALF) access(__VA_ARGS__, COLOUR_INT)                 \
        access(__VA_ARGS__, COLOUR_UINT)

EACH_COLOUR(UNSAMPLED_ACCESS, image1d_buffer_t, KIND_1D)
EACH_COLOUR(ALL_ACCESS, image1d_t, KIND_1D)
EACH_COLOUR(ALL_ACCESS, image1d_array_t, KIND_1D_ARRAY)
EACH_COLOUR(ALL_ACCESS, image2d_t, KIND_2D)
EACH_COLOUR(ALL_ACCESS, image2d_array_t, KIND_2D_ARRAY)
EACH_COLOUR(ALL_ACCESS, image3d_t, KIND_3D)
ALL_ACCESS(image2d_depth_t, KIND_2D, COLOUR_DEPTH)
ALL_ACCESS(image2d_array_depth_t, KIND_2D_ARRAY, COLOUR_DEPTH)

#define QUERY(type, name, value, image_type)                                                                           \
    BUILTIN type get_image_##name(read_only image_type image) { return value; }                                        \
    BUILTIN type get_image_##name(write_only image_type image) { return value; }                                       \
    BUILTIN type get_image_##name(read_write image_type image) { return value; }

#define QUERY_ANY(image_type)                                                                                          \
    QUERY(int, width, IMAGE->width, image_type)                                                                        \
    QUERY(int, num_mip_levels, IMAGE->mip_levels, image_type)                                                          \
    QUERY(int, channel_order, __weft_image_format(IMAGE) >> 16, image_type)                                            \
    QUERY(int, channel_data_type, __weft_image_format(IMAGE) & 0xffff, image_type)
#define QUERY_2D(image_type)                                                                                           \
    QUERY_ANY(image_type)                                                                                              \
    QUERY(int, height, IMAGE->height, image_type)                                                                      \
    QUERY(int2, dim, (int2)(IMAGE->width, IMAGE->height), image_type)

QUERY_ANY(image1d_t)
QUERY_ANY(image1d_buffer_t)
QUERY_ANY(image1d_array_t)
QUERY_2D(image2d_t)
QUERY_2D(image2d_depth_t)
QUERY_2D(image2d_array_t)
QUERY_2D(image2d_array_depth_t)
QUERY_ANY(image3d_t)
QUERY(int, height, IMAGE->height, image3d_t)
QUERY(int, depth, IMAGE->depth, image3d_t)
QUERY(int4, dim, (int4)(IMAGE->width, IMAGE->height, IMAGE->depth, 0), image3d_t)
QUERY(size_t, array_size, IMAGE->array_size, image1d_array_t)
QUERY(size_t, array_size, IMAGE->array_size, image2d_array_t)
QUERY(size_t, array_size, IMAGE->array_size, image2d_array_depth_t)
