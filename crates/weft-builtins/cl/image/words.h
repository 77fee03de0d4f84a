// Loads and stores of one texel, for a unit that defines `TEXEL_ALIGNMENT(type)`.

#include "image.h"

#define TEXEL(type) typedef type __attribute__((aligned(TEXEL_ALIGNMENT(type)))) texel_##type;
TEXEL(ushort) TEXEL(uint) TEXEL(uint2) TEXEL(uint4)

EXPORT uint4 __image_load_words(const global uchar *texel, uint format) {
    uint size = __image_texel_size(format);
    if (size == 16) return *(const global texel_uint4 *)texel;
    if (size == 8) return (uint4)(*(const global texel_uint2 *)texel, 0, 0);
    if (size == 4) return (uint4)(*(const global texel_uint *)texel, 0, 0, 0);
    if (size == 2) return (uint4)(*(const global texel_ushort *)texel, 0, 0, 0);
    return (uint4)(*texel, 0, 0, 0);
}

EXPORT void __image_store_words(global uchar *texel, uint format, uint4 words) {
    uint size = __image_texel_size(format);
    if (size == 16) *(global texel_uint4 *)texel = words;
    else if (size == 8) *(global texel_uint2 *)texel = words.xy;
    else if (size == 4) *(global texel_uint *)texel = words.x;
    else if (size == 2) *(global texel_ushort *)texel = words.x;
    else *texel = words.x;
}
