// What the image functions share.
//
// Every function takes the format and the sampler as plain values and is meant to be inlined: in a variant that knows
// them, all that remains is the loads and one conversion. Texels travel as `uint4` whatever their type, so reading
// floats and reading integers are the same code.
#pragma once

#include "builtin.h"

// Conditions are joined with `&` and `|`, which leave no branches for the vectoriser to remove.
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"

// A mipmapped image has one descriptor for each level, in a row.
typedef const global weft_image *image_ref;

// `weft_runtime::memory::Sampler::bits`. The `CLK_*` flags are the low six bits.
typedef ulong sampler_bits;
#define SAMPLER_ADDRESS_MASK 0xe
#define SAMPLER_MIP_LINEAR 0x40
#define SAMPLER_LOD_LIMIT 32.0f
#define SAMPLER_LOD_UNIT 0x1p-18f
#define SAMPLER_LOD_MIN_SHIFT 16
// This field counts down from the limit, so that a sampler from the program's source has no clamp.
#define SAMPLER_LOD_MAX_SHIFT 40

#define ONE_AS_FLOAT 0x3f800000u
#define ONE_AS_INTEGER 1u

// words.h
uint4 __image_load_words(const global uchar *texel, uint format);
void __image_store_words(global uchar *texel, uint format, uint4 words);

// format.cl. `channels` are converted values in the order of memory, and zero where there is no channel.
uint __image_texel_size(uint format);
uint4 __image_channels(uint4 words, uint format);
uint4 __image_colour(uint4 channels, uint format, uint one);
void __image_store(global uchar *texel, uint format, uint4 colour);

// access.cl. The first `dims` coordinates are spatial; `z` is the layer of an array, and unused ones are zero.
uint4 __image_fetch(image_ref image, uint format, uint dims, bool arrayed, sampler_bits sampler, int4 at, uint one);
uint4 __image_sample(image_ref image, uint format, uint dims, bool arrayed, sampler_bits sampler, float4 at, uint one);
uint4 __image_sample_lod(image_ref image, uint format, uint dims, bool arrayed, sampler_bits sampler, float4 at,
                         float lod, uint one);
float __image_lod(image_ref image, float4 gradient_x, float4 gradient_y);
void __image_write(image_ref image, uint format, uint dims, bool arrayed, int4 at, uint level, uint4 colour);
