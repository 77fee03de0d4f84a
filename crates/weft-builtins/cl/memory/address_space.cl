// What lies behind a generic pointer. Clang calls `__to_global` for `to_global`, and so on.
#include "builtin.h"

EXPORT global void *__to_global(generic void *p) {
    return __weft_is_local(p) || __weft_is_private(p) ? (global void *)0 : (global void *)p;
}
EXPORT local void *__to_local(generic void *p) { return __weft_is_local(p) ? (local void *)p : (local void *)0; }
EXPORT private void *__to_private(generic void *p) {
    return __weft_is_private(p) ? (private void *)p : (private void *)0;
}

BUILTIN cl_mem_fence_flags get_fence(generic void *p) {
    return __weft_is_local(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
