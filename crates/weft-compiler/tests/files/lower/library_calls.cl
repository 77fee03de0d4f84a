// run: isolate
// check: call float @_Z3sinf(
// check: call float @_Z4fmodff(
// check: call float @llvm.sqrt.f32(
// check: call <4 x float> @_Z3powDv4_f
// not: frem
kernel void k(global float *p, global float4 *v) {
    p[0] = __builtin_sinf(p[0]);
    p[1] = __builtin_fmodf(p[1], p[2]);
    p[2] = __builtin_sqrtf(p[2]);
    v[0] = __builtin_elementwise_pow(v[0], v[1]);
}
