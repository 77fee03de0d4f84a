// Neighbours' elements are one access, under the mask of the lanes that are on.
// run: cpu-llvm guarded
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true}
// check: @llvm.masked.load
// check: @llvm.masked.store
// not: gather
kernel void guarded(global float *out, global const float *in, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = in[i];
}

// The members of a vector come in wide loads.
// run: cpu-llvm members
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "disjoint_buffers": true, "local_size": [256, 1, 1], "global_size": [4096, 1, 1]}
// not: gather
// check: shufflevector
// not: gather
kernel void members(global float *out, global const float4 *in) {
    float4 v = in[get_global_id(0)];
    out[get_global_id(0)] = exp(v.x * v.y + v.z * v.w);
}

// Work that treats all members alike stays in memory's order.
// run: cpu-llvm alike
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "disjoint_buffers": true, "local_size": [256, 1, 1], "global_size": [4096, 1, 1]}
// not: shufflevector
// check: fmul <
// not: shufflevector
kernel void alike(global float4 *out, global const float4 *in) {
    float4 v = in[get_global_id(0)], product = v;
    for (int k = 1; k < 200; k++) product *= v + in[get_global_id(0) + k];
    out[get_global_id(0)] = product;
}

// A clamped index is tried as a plain load, and gathered only at the edge.
// run: cpu-llvm clamped
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "disjoint_buffers": true, "local_size": [256, 1, 1], "global_size": [4096, 1, 1]}
// check: = load <
// check: gather
kernel void clamped(global float *out, global const float *in, int n) {
    int i = get_global_id(0);
    out[i] = exp(in[clamp(i - 1, 0, n)]);
}

// An index from memory has nothing to guess from.
// run: cpu-llvm indirect
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true}
// check: gather.d
kernel void indirect(global float *out, global const float *in, global const int *at) {
    out[get_global_id(0)] = exp(in[at[get_global_id(0)]]);
}

// A walk along each lane's own row is unrolled and transposed.
// run: cpu-llvm rows
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "disjoint_buffers": true, "local_size": [64, 1, 1], "global_size": [4096, 1, 1]}
// not: gather
// check: load <4 x float>
// not: gather
kernel void rows(global float *out, global const float *in) {
    float sum = 0;
    for (int k = 0; k < 1024; k++) sum += in[get_global_id(0) * 1024 + k];
    out[get_global_id(0)] = sum;
}

// A private array with a uniform index needs no gather.
// run: cpu-llvm table
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true}
// not: gather
// not: scatter
// check: ret void
kernel void table(global int *out, int n) {
    int slots[32];
    for (int k = 0; k < n; k++) slots[k & 31] = get_global_id(0) * k;
    out[get_global_id(0)] = slots[n & 7];
}
