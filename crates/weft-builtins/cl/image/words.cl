// An image may live in the application's own memory, at any address.

#define TEXEL_ALIGNMENT(type) 1
#include "words.h"
