// The loop over the array is unrolled wholly, and the one round it is not.
// run: gpu-llvm sums
// not: alloca
// check: call void @llvm.nvvm.barrier
// not: call void @llvm.nvvm.barrier
kernel void sums(global float16 *out, local float16 *tile) {
    float16 sum[4] = {0};
    for (int t = 0; t < 8; t++) {
        for (int k = 0; k < 64; k++)
            for (int r = 0; r < 4; r++) sum[r] += tile[k] * tile[64 + r];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int r = 0; r < 4; r++) out[r] = sum[r];
}

// A loop that may end early tests its count only once in four iterations.
// run: gpu-assembly escape
// check: setp...f32
// check: setp...f32
// check: setp...f32
// check: setp...f32
kernel void escape(global int *steps, float c) {
    float z = get_global_id(0);
    int k = 0;
    for (; k < 256 && z < 4; k++) z = z * z + c;
    steps[get_global_id(0)] = k;
}

// Loads start before a division that they do not need.
// run: gpu-llvm ratios
// check: fdiv
// not: load float
kernel void ratios(global float *out, global const float *x, global const int *at) {
    int i = get_global_id(0);
    float first = x[at[i]] / x[i];
    out[i] = first + x[at[i + 1]] / x[i + 1];
}

// They pass no store that may change them.
// run: gpu-llvm overwritten
// check: fdiv
// check: store float
// check: load float
kernel void overwritten(global float *out, global const float *x) {
    out[0] = x[0] / x[1];
    out[1] = x[2];
}

// A loop divides once by what it does not change.
// run: gpu-assembly power
// check: div.u64
// check: mul.hi.u64
// not: rem.u64
kernel void power(global ulong *x, ulong modulus, int steps) {
    ulong value = *x;
    while (steps--) value = value * value % modulus;
    *x = value;
}

// run: gpu-assembly euclid
// check: rem.u64
kernel void euclid(global ulong *x) {
    ulong a = x[0], b = x[1];
    for (ulong rest; b; a = b, b = rest) rest = a % b;
    *x = a;
}
