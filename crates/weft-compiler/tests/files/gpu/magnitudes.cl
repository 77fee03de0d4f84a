// The assembler would convert the result of `abs.s32` as a signed number.
// run: gpu-assembly magnitudes
// not: abs.s32
// check: sad.s32
// not: abs.s32
kernel void magnitudes(global float *out, int a, int b) {
    out[0] = abs(a);
    out[1] = b < 0 ? -(uint)b : b;
}
