// A byte-order mark, CRLF and Latin-1 (é).
// run: prepare
// options: -Werror
// check: name: "k"
#define ONE \
    1
kernel void k(global int *p) { *p = ONE; }
