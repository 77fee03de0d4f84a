// The user's overload of a built-in name leaves the built-in ones visible.
// run: portable
// check: call ...@_Z4fabsd(
__attribute__((overloadable)) long fabs(long x) { return x < 0 ? -x : x; }

kernel void k(global double *p) { *p = fabs(*p); }
