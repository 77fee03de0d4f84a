// run: prepare
// check: warning: built as with -cl-std=CL3.0...default_language.cl:9:13: program scope variable
// check: checks_local_size: true
// run: portable
// options: -cl-std=CL1.2
// fails: error: program scope variable
float first(float *anywhere) { return *anywhere; }

const float factor = 2;
kernel void k(global float *p) { *p = factor * first(p); }
