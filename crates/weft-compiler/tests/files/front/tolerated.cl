// run: prepare
// check: warning: incompatible pointer types
// check: warning: incompatible integer to pointer conversion
// check: name: "k"
// run: portable
// options: -Werror
// fails: error: incompatible pointer types
inline int twice(int x) { return 2 * x; }
void never_defined(void);
void never_called(void) { never_defined(); }

kernel void k(global int *p, long n) {
    global float *f = p;
    global int *q = n;
    *f = twice(*q);
}
