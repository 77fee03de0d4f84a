// options: -cl-std=CL3.0 -Werror
// run: prepare
// check: warning: in 'k': the function 'never_defined' is never defined, but the optimiser removes that
// check: name: "k"
#pragma OPENCL EXTENSION cl_khr_subgroup_ballot : enable
#pragma OPENCL EXTENSION cl_khr_extended_async_copies : enable

int never_defined(int x);
int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
inline __attribute__((noinline)) half square(half x) { return x * x; }

inline kernel void k(global int *p) {
    int mode = 0;
    *p = mode ? never_defined(*p) : gcd(p[0], square(p[1]));
}
