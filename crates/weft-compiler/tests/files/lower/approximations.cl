// run: isolate
// check: call float @_Z5rsqrtf(
// check: fdiv float 2.0
// check: fdiv double 1.0
// check: call float @_Z3sinf(

// run: gpu-assembly k
// not: sin.approx

// run: gpu-assembly k
// options: -cl-fast-relaxed-math
// check: sin.approx

// run: isolate
// options: -cl-fp32-correctly-rounded-divide-sqrt
// not: _Z5rsqrtf
kernel void k(global float *p, global double *d) {
    float distance = sqrt(p[0]);
    p[0] = 1 / distance;
    p[1] = 2 / distance;
    d[0] = 1 / sqrt(d[0]);
    p[2] = sin(p[2]);
}
