// Three gathers and a ragged loop lose to the scalar path.
// run: cpu-llvm sparse
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true}
// not: x float>
// check: @llvm.fma.f32
// not: x float>
kernel void sparse(global float *out, global const int *starts, global const int *at, global const float *values) {
    int row = get_global_id(0);
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * values[at[k]];
    out[row] = sum;
}

// Lanes run along the dimension in which memory does.
// run: cpu-llvm sideways
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "disjoint_buffers": true, "local_size": [1, 64, 1], "global_size": [64, 64, 1]}
// not: scatter
// check: store <
// not: scatter
kernel void sideways(global int *out) { out[get_global_id(0) * 64 + get_global_id(1)] = get_global_id(1); }

// Without optimisation nothing is widened.
// run: cpu-llvm sideways
// options: -cl-opt-disable
// not: x i32>
// check: ret void
