// No flag is left that would let two variants round differently.
// run: cpu-llvm relaxed
// options: -cl-fast-relaxed-math
// not: fast
// not: reassoc
// check: @llvm.fma
// not: reassoc
kernel void relaxed(global float *out, float a, float b) { out[get_global_id(0)] = (out[get_global_id(0)] * a + b) + a; }

// Vectors divide as doubles, which never trap.
// run: cpu-llvm quotient
// not: sdiv
// check: fdiv <...x double>
// not: sdiv
kernel void quotient(global int *out, global const int *by) { out[get_global_id(0)] /= by[get_global_id(0)]; }
