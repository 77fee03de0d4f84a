// The GPU has its own copy of an image, so a texel is aligned and takes one access.

#define TEXEL_ALIGNMENT(type) sizeof(type)
#include "../image/words.h"
