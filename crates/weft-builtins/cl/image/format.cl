// Conversions between a texel's bytes and its colour.

#include "image.h"

#define ORDER(name) (format >> 16 == CLK_##name)
#define TYPE(name) ((format & 0xffff) == CLK_##name)

INLINE bool is_srgb(uint format) {
    return ORDER(sRGBA) | ORDER(sBGRA);
}

INLINE bool is_packed(uint format) {
    return ORDER(RGB) | TYPE(UNORM_INT_101010_2) | TYPE(UNORM_INT_2_101010_EXT);
}

INLINE bool is_snorm(uint format) {
    return TYPE(SNORM_INT8) | TYPE(SNORM_INT16);
}

INLINE bool is_normalised(uint format) {
    return is_snorm(format) | TYPE(UNORM_INT8) | TYPE(UNORM_INT16) | is_packed(format);
}

INLINE bool is_signed(uint format) {
    return is_snorm(format) | TYPE(SIGNED_INT8) | TYPE(SIGNED_INT16);
}

// For formats that are not packed.
INLINE uint channel_bits(uint format) {
    bool narrow = TYPE(SNORM_INT8) | TYPE(UNORM_INT8) | TYPE(SIGNED_INT8) | TYPE(UNSIGNED_INT8);
    bool wide = TYPE(SIGNED_INT32) | TYPE(UNSIGNED_INT32) | TYPE(FLOAT);
    return narrow ? 8 : wide ? 32 : 16;
}

EXPORT uint __image_texel_size(uint format) {
    bool one = ORDER(R) | ORDER(A) | ORDER(DEPTH) | ORDER(INTENSITY) | ORDER(LUMINANCE);
    uint channels = one ? 1 : (ORDER(RG) | ORDER(RA)) ? 2 : 4;
    uint packed = (TYPE(UNORM_SHORT_565) | TYPE(UNORM_SHORT_555)) ? 2 : 4;
    return is_packed(format) ? packed : channels * channel_bits(format) / 8;
}

// Where the channels of 16 bits or fewer lie. The first two are in word 0; with 16 bits, the others are in word 1.
typedef struct {
    uint4 shift, mask;
} fields;

INLINE fields fields_of(uint format) {
    if (TYPE(UNORM_SHORT_565)) return (fields){{11, 5, 0, 0}, {31, 63, 31, 1}};
    if (TYPE(UNORM_SHORT_555)) return (fields){{10, 5, 0, 0}, {31, 31, 31, 1}};
    if (TYPE(UNORM_INT_101010)) return (fields){{20, 10, 0, 0}, {1023, 1023, 1023, 1}};
    if (TYPE(UNORM_INT_101010_2)) return (fields){{22, 12, 2, 0}, {1023, 1023, 1023, 3}};
    if (TYPE(UNORM_INT_2_101010_EXT)) return (fields){{30, 20, 10, 0}, {3, 1023, 1023, 1023}};
    if (channel_bits(format) == 8) return (fields){{0, 8, 16, 24}, (uint4)0xff};
    return (fields){{0, 16, 0, 16}, (uint4)0xffff};
}

INLINE bool spans_two_words(uint format) {
    return !is_packed(format) & (channel_bits(format) == 16);
}

INLINE bool has_whole_words(uint format) {
    return !is_packed(format) & (channel_bits(format) == 32);
}

INLINE float4 to_float(int4 value) {
    return __builtin_convertvector(value, float4);
}

// `t` to the power 2.4 is `(a * y * y)` squared, where `a = t * t` and `y` is `a` to the power -1/5. The first guess
// at `y` divides the exponent by -5, and Newton's steps bring it within one part in a million.
INLINE float3 srgb_to_linear(float3 value) {
    float3 t = (value + 0.055f) * (1 / 1.055f), a = t * t;
    float3 y = as_float3(0x4c2b8000 - as_uint3(a) / 5);
#pragma unroll
    for (int step = 0; step < 3; step++) y *= 1.2f - (0.2f * a * y) * ((y * y) * (y * y));
    float3 root = a * y * y;
    return value <= 0.04045f ? value * (1 / 12.92f) : value == 1 ? value : root * root;
}

INLINE float linear_to_srgb(float value) {
    return value < 0.0031308f ? 12.92f * value : 1.055f * powr(value, 1 / 2.4f) - 0.055f;
}

INLINE uint half_to_float(ushort bits) {
    return as_uint(vload_half(0, (const private half *)&bits));
}

INLINE uint float_to_half(uint value) {
    ushort bits;
    vstore_half_rte(as_float(value), 0, (private half *)&bits);
    return bits;
}

EXPORT uint4 __image_channels(uint4 words, uint format) {
    if (has_whole_words(format)) return words;
    fields at = fields_of(format);
    uint4 bits = ((spans_two_words(format) ? words.xxyy : words.xxxx) >> at.shift) & at.mask;
    if (TYPE(HALF_FLOAT)) {
        return (uint4)(half_to_float(bits.x), half_to_float(bits.y), half_to_float(bits.z), half_to_float(bits.w));
    }
    uint4 sign = is_signed(format) ? at.mask / 2 + 1 : (uint4)0;
    bits = (bits ^ sign) - sign;
    if (!is_normalised(format)) return bits;
    // For each of these widths the largest value times its rounded reciprocal is exactly 1.
    float4 value = to_float(as_int4(bits)) * (1 / to_float(as_int4(at.mask - sign)));
    if (is_snorm(format)) value = value < -1 ? -1 : value;
    if (is_srgb(format)) value.xyz = srgb_to_linear(value.xyz);
    return as_uint4(value);
}

EXPORT uint4 __image_colour(uint4 channels, uint format, uint one) {
    uint4 c = channels;
    if (ORDER(RGBA) | ORDER(sRGBA)) return c;
    if (ORDER(BGRA) | ORDER(sBGRA)) return c.zyxw;
    if (ORDER(ARGB)) return c.yzwx;
    if (ORDER(ABGR)) return c.wzyx;
    if (ORDER(A)) return (uint4)(0, 0, 0, c.x);
    if (ORDER(RA)) return (uint4)(c.x, 0, 0, c.y);
    if (ORDER(INTENSITY)) return c.xxxx;
    if (ORDER(LUMINANCE)) return (uint4)(c.xxx, one);
    return (uint4)(c.xyz, one);
}

INLINE uint4 channels_of(uint4 colour, uint format) {
    if (ORDER(BGRA) | ORDER(sBGRA)) return colour.zyxw;
    if (ORDER(ARGB)) return colour.wxyz;
    if (ORDER(ABGR) | ORDER(A)) return colour.wzyx;
    if (ORDER(RA)) return colour.xwyz;
    if (ORDER(RGB)) return (uint4)(colour.xyz, 0);
    return colour;
}

INLINE uint4 words_of(uint4 channels, uint format) {
    if (has_whole_words(format)) return channels;
    fields at = fields_of(format);
    int4 high = as_int4(is_signed(format) ? at.mask / 2 : at.mask);
    uint4 bits;
    if (TYPE(HALF_FLOAT)) {
        uint4 c = channels;
        bits = (uint4)(float_to_half(c.x), float_to_half(c.y), float_to_half(c.z), float_to_half(c.w));
    } else if (is_normalised(format)) {
        float4 value = as_float4(channels), low = is_snorm(format) ? -1 : 0;
        // NaN fails every comparison and ends as 0.
        if (is_snorm(format)) value = value == value ? value : 0;
        value = value > low ? value : low;
        value = value < 1 ? value : 1;
        if (is_srgb(format)) {
            value.xyz = (float3)(linear_to_srgb(value.x), linear_to_srgb(value.y), linear_to_srgb(value.z));
        }
        // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
        bits = as_uint4(value * to_float(high) + 0x1.8p23f);
    } else if (is_signed(format)) {
        bits = as_uint4(__builtin_elementwise_min(__builtin_elementwise_max(as_int4(channels), ~high), high));
    } else {
        bits = __builtin_elementwise_min(channels, at.mask);
    }
    bits = (bits & at.mask) << at.shift;
    uint first = bits.x | bits.y, second = bits.z | bits.w;
    return spans_two_words(format) ? (uint4)(first, second, 0, 0) : (uint4)(first | second, 0, 0, 0);
}

EXPORT void __image_store(global uchar *texel, uint format, uint4 colour) {
    __image_store_words(texel, format, words_of(channels_of(colour, format), format));
}
