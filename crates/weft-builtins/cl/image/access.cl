// Addressing and filtering. No coordinate, however wild, reaches memory outside the image.

#include "image.h"

INLINE int4 extent_of(image_ref level, uint dims, bool arrayed) {
    uint slices = arrayed ? level->array_size : dims > 2 ? level->depth : 1;
    return (int4)(level->width, dims > 1 ? level->height : 1, slices, 1);
}

INLINE global uchar *texel_at(image_ref level, uint format, int x, int y, int z) {
    return level->data + z * level->slice_pitch + y * level->row_pitch + x * (long)__image_texel_size(format);
}

INLINE bool within(int index, int size) {
    return (uint)index < (uint)size;
}

INLINE bool inside(int4 at, int4 extent, uint dims, bool arrayed) {
    bool has_y = dims > 1, has_z = (dims > 2) | arrayed;
    return within(at.x, extent.x) & (!has_y | within(at.y, extent.y)) & (!has_z | within(at.z, extent.z));
}

INLINE int to_edge(int index, int size) {
    return __builtin_elementwise_max(__builtin_elementwise_min(index, size - 1), 0);
}

// NaN becomes `low`.
INLINE float limit(float value, float low, float high) {
    value = value > low ? value : low;
    return value < high ? value : high;
}

INLINE uint addressing(sampler_bits sampler) {
    return sampler & SAMPLER_ADDRESS_MASK;
}

// The texel's channels, or zeros for the border: `__image_colour` makes the border's alpha of those.
INLINE uint4 channels_at(image_ref level, uint format, int x, int y, int z, bool present) {
    uint4 words = 0;
    if (present) words = __image_load_words(texel_at(level, format, x, y, z), format);
    return __image_channels(words, format);
}

EXPORT uint4 __image_fetch(image_ref image, uint format, uint dims, bool arrayed, sampler_bits sampler, int4 at,
                           uint one) {
    int4 extent = extent_of(image, dims, arrayed);
    bool border = addressing(sampler) == CLK_ADDRESS_CLAMP;
    bool present = !border | inside(at, extent, dims, false);
    int x = border ? at.x : to_edge(at.x, extent.x);
    int y = (border | (dims < 2)) ? at.y : to_edge(at.y, extent.y);
    int z = (arrayed | (!border & (dims > 2))) ? to_edge(at.z, extent.z) : at.z;
    return __image_colour(channels_at(image, format, x, y, z, present), format, one);
}

// The two texels around a coordinate along one axis. The nearest filter uses only the first.
typedef struct {
    int first, second;
    bool has_first, has_second;
    // Of the second.
    float weight;
} taps;

INLINE taps fixed_taps(int index) {
    return (taps){index, index, true, true, 0};
}

INLINE taps taps_along(float at, int size, sampler_bits sampler, bool linear) {
    uint mode = addressing(sampler);
    if (sampler & CLK_NORMALIZED_COORDS_TRUE) {
        if (mode == CLK_ADDRESS_REPEAT) at -= __builtin_floorf(at);
        if (mode == CLK_ADDRESS_MIRRORED_REPEAT) at = __builtin_fabsf(at - 2 * __builtin_rintf(0.5f * at));
        at *= size;
    }
    if (linear) at -= 0.5f;
    float whole = __builtin_floorf(at);
    int first = limit(whole, -2, size), second = first + 1;
    if (mode == CLK_ADDRESS_REPEAT) {
        first = first < 0 ? first + size : first < size ? first : 0;
        second = second < size ? second : 0;
    }
    bool no_border = mode != CLK_ADDRESS_CLAMP;
    return (taps){to_edge(first, size), to_edge(second, size), no_border | within(first, size),
                  no_border | within(second, size), at - whole};
}

// Unlike `a + weight * (b - a)`, this cannot overflow.
INLINE float4 blend(float4 a, float4 b, float weight) {
#pragma OPENCL FP_CONTRACT ON
    return (1 - weight) * a + weight * b;
}

INLINE float4 filter_row(image_ref level, uint format, taps x, int y, int z, bool present) {
    uint4 first = channels_at(level, format, x.first, y, z, present & x.has_first);
    uint4 second = channels_at(level, format, x.second, y, z, present & x.has_second);
    return blend(as_float4(first), as_float4(second), x.weight);
}

INLINE float4 filter_plane(image_ref level, uint format, uint dims, taps x, taps y, int z, bool present) {
    float4 first = filter_row(level, format, x, y.first, z, present & y.has_first);
    if (dims == 1) return first;
    return blend(first, filter_row(level, format, x, y.second, z, present & y.has_second), y.weight);
}

INLINE uint4 sample_level(image_ref level, uint format, uint dims, bool arrayed, sampler_bits sampler, float4 at,
                          bool linear) {
    int4 extent = extent_of(level, dims, arrayed);
    taps x = taps_along(at.x, extent.x, sampler, linear);
    taps y = dims > 1 ? taps_along(at.y, extent.y, sampler, linear) : fixed_taps(0);
    taps z = dims > 2 ? taps_along(at.z, extent.z, sampler, linear)
                      : fixed_taps(arrayed ? limit(__builtin_rintf(at.z), 0, extent.z - 1) : 0);
    if (!linear) return channels_at(level, format, x.first, y.first, z.first, x.has_first & y.has_first & z.has_first);
    float4 value = filter_plane(level, format, dims, x, y, z.first, z.has_first);
    if (dims > 2) value = blend(value, filter_plane(level, format, dims, x, y, z.second, z.has_second), z.weight);
    return as_uint4(value);
}

EXPORT uint4 __image_sample(image_ref image, uint format, uint dims, bool arrayed, sampler_bits sampler, float4 at,
                            uint one) {
    bool linear = one == ONE_AS_FLOAT && sampler & CLK_FILTER_LINEAR;
    return __image_colour(sample_level(image, format, dims, arrayed, sampler, at, linear), format, one);
}

EXPORT uint4 __image_sample_lod(image_ref image, uint format, uint dims, bool arrayed, sampler_bits sampler, float4 at,
                                float lod, uint one) {
    bool linear = one == ONE_AS_FLOAT && sampler & CLK_FILTER_LINEAR;
    bool between = one == ONE_AS_FLOAT && sampler & SAMPLER_MIP_LINEAR;
    float least = ((int)(sampler >> SAMPLER_LOD_MIN_SHIFT) & 0xffffff) * SAMPLER_LOD_UNIT;
    float most = SAMPLER_LOD_LIMIT - (int)(sampler >> SAMPLER_LOD_MAX_SHIFT) * SAMPLER_LOD_UNIT;
    lod = limit(limit(lod, least, most), 0, (int)image->mip_levels - 1);
    int level = between ? lod : __builtin_ceilf(lod - 0.5f);
    float weight = between ? lod - level : 0;
    uint4 channels = 0;
    // A loop, so that there is one copy of the filter.
#pragma nounroll
    for (int pass = 0; pass <= (weight > 0); pass++) {
        uint4 value = sample_level(image + level + pass, format, dims, arrayed, sampler, at, linear);
        channels = pass ? as_uint4(blend(as_float4(channels), as_float4(value), weight)) : value;
    }
    return __image_colour(channels, format, one);
}

EXPORT float __image_lod(image_ref image, float4 gradient_x, float4 gradient_y) {
    float3 size = (float3)((int)image->width, (int)image->height, (int)image->depth);
    float3 x = gradient_x.xyz * size, y = gradient_y.xyz * size;
    x *= x, y *= y;
    float along_x = x.x + x.y + x.z, along_y = y.x + y.y + y.z;
    return 0.5f * log2(along_x > along_y ? along_x : along_y);
}

// Programs written for GPUs rely on writes outside the image being dropped.
EXPORT void __image_write(image_ref image, uint format, uint dims, bool arrayed, int4 at, uint level, uint4 colour) {
    if (level != 0 && level >= image->mip_levels) return;
    image += level;
    if (inside(at, extent_of(image, dims, arrayed), dims, arrayed)) {
        __image_store(texel_at(image, format, at.x, at.y, at.z), format, colour);
    }
}
