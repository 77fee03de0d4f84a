// An output far larger than any cache bypasses it, behind a fence.
// run: cpu-llvm fill
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "disjoint_buffers": true, "local_size": [1024, 1, 1], "global_size": [1073741824, 1, 1]}
// check: !nontemporal
// check: sfence

// A small one does not.
// run: cpu-llvm fill
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "disjoint_buffers": true, "local_size": [1024, 1, 1], "global_size": [65536, 1, 1]}
// not: nontemporal
// check: ret void
kernel void fill(global int *out) { out[get_global_id(0)] = get_global_id(0); }

// Nor does one that the kernel reads.
// run: cpu-llvm update
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "disjoint_buffers": true, "local_size": [1024, 1, 1], "global_size": [1073741824, 1, 1]}
// not: nontemporal
// check: ret void
kernel void update(global int *out) { out[get_global_id(0)] += 3; }

// run: cpu-llvm columns
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "disjoint_buffers": true, "local_size": [256, 1, 1], "global_size": [4096, 1, 1]}
// check: @llvm.prefetch
kernel void columns(global float *out, global const float *in, int n) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += in[k * 4096 + get_global_id(0)];
    out[get_global_id(0)] = sum;
}
