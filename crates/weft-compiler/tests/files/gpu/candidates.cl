// The candidates of this kernel are: unrolled further, not at all, and two limits on the registers.
// run: gpu-assembly row_sums
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "local_size": [64, 1, 1], "local_memory": 0, "disjoint_buffers": true}
// not: .maxnreg

// run: gpu-llvm row_sums
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "local_size": [64, 1, 1], "local_memory": 0, "disjoint_buffers": true, "candidate": 1}
// check: and i32..., 15

// run: gpu-llvm row_sums
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "local_size": [64, 1, 1], "local_memory": 0, "disjoint_buffers": true, "candidate": 2}
// check: load float
// not: load float

// run: gpu-assembly row_sums
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "local_size": [64, 1, 1], "local_memory": 0, "disjoint_buffers": true, "candidate": 3}
// check: .maxnreg 32

// run: gpu-assembly row_sums
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "local_size": [64, 1, 1], "local_memory": 0, "disjoint_buffers": true, "candidate": 4}
// check: .maxnreg 64
kernel void row_sums(global float *sums, global const int *starts, global const float *values) {
    int row = get_global_id(0);
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k];
    sums[row] = sum;
}
