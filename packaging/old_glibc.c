/* What Debian's LLVM and C++ library, and Weft itself, use of glibc that version 2.28 lacks.
 * Anything else that is missing fails the link. */

#define _GNU_SOURCE
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Zero is always safe: reference counts then use atomic instructions. */
char __libc_single_threaded = 0;

pid_t gettid(void) { return syscall(SYS_gettid); }

uint32_t arc4random(void) {
    uint32_t value;
    if (getentropy(&value, sizeof value) != 0) abort();
    return value;
}

struct mallinfo2 {
    size_t arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks, keepcost;
};

/* The counts wrap at 4 GiB. LLVM uses them only in statistics. */
struct mallinfo2 mallinfo2(void) {
    struct mallinfo old = mallinfo();
    return (struct mallinfo2){
        (unsigned)old.arena,   (unsigned)old.ordblks, (unsigned)old.smblks,   (unsigned)old.hblks,
        (unsigned)old.hblkhd,  (unsigned)old.usmblks, (unsigned)old.fsmblks,  (unsigned)old.uordblks,
        (unsigned)old.fordblks, (unsigned)old.keepcost,
    };
}
