// Conversions to signed integers.
#include "to_integer.h"

TO(char) TO(short) TO(int) TO(long)
