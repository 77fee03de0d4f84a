// The lanes of a vector never drift apart.
#include "builtin.h"

EXPORT void __weft_converge(void) {}
