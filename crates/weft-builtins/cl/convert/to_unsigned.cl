// Conversions to unsigned integers.
#include "to_integer.h"

TO(uchar) TO(ushort) TO(uint) TO(ulong)
