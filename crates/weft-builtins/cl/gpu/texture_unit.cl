// Linear filtering of 3D images by the card's texture units, whose weights have eight bits.

#include "../image/image.h"

#define LAST_SAMPLER_MODE 9u

// `weft-cuda/src/memory/texture.rs` makes a texture for each image that passes this test.
INLINE bool has_texture(uint format, uint channel_size) {
    uint order = format >> 16;
    return (channel_size != 0) & (order != CLK_sRGBA) & (order != CLK_sBGRA);
}

// Zero for the types that the units cannot filter.
INLINE uint channel_size_of(uint format) {
    uint type = format & 0xffff;
    if ((type == CLK_UNORM_INT8) | (type == CLK_SNORM_INT8)) return 1;
    if ((type == CLK_UNORM_INT16) | (type == CLK_SNORM_INT16) | (type == CLK_HALF_FLOAT)) return 2;
    return type == CLK_FLOAT ? 4 : 0;
}

// Stands in for `read_imagef` where the program allows it.
BUILTIN float4 __filter_volume(read_only image3d_t image, sampler_t sampler, float4 at) {
    image_ref volume = __builtin_astype(image, image_ref);
    sampler_bits bits = (sampler_bits)__builtin_astype(sampler, constant void *);
    uint format = __weft_image_format(volume), channel_size = channel_size_of(format);
    if (!has_texture(format, channel_size) | !(bits & CLK_FILTER_LINEAR)) return read_imagef(image, sampler, at);

    uint mode = bits & (SAMPLER_ADDRESS_MASK | CLK_NORMALIZED_COORDS_TRUE);
    float x, y, z, w;
    __asm__("tex.3d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];"
            : "=f"(x), "=f"(y), "=f"(z), "=f"(w)
            : "l"(volume->textures[__builtin_elementwise_min(mode, LAST_SAMPLER_MODE)]), "f"(at.x), "f"(at.y), "f"(at.z));
    uint channels = __image_texel_size(format) / channel_size;
    float4 value = (float4)(x, channels > 1 ? y : 0, channels > 2 ? z : 0, channels > 2 ? w : 0);
    return as_float4(__image_colour(as_uint4(value), format, ONE_AS_FLOAT));
}
