// Without assumptions any group size must fit, and every load is an ordinary one.
// run: gpu-assembly rows
// check: .entry weft_rows(
// check: .maxntid 1024
// not: ld.global.nc

// What a variant knows turns the loop's loads into wide ones through the non-coherent cache.
// run: gpu-assembly rows
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "local_size": [64, 1, 1], "aligned_buffers": true, "disjoint_buffers": true, "constants": [[2, [0, 4, 0, 0]]]}
// check: .reqntid 64, 1, 1
// check: ld.global.nc.v4
kernel void rows(global float *sums, global const float *matrix, int width) {
    int row = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < width; k++) sum += matrix[row * width + k];
    sums[row] = sum;
}

// A long loop over a private array is unrolled, so that the array stays in registers.
// run: gpu-assembly stir
// not: .local
kernel void stir(global uint *words) {
    uint state[8];
    for (int k = 0; k < 8; k++) state[k] = words[k];
    for (int round = 0; round < 200; round++) state[round & 7] += state[(round + 3) & 7] * round ^ state[(round + 6) & 7];
    words[get_global_id(0)] = state[0];
}

// Unless the source forbids it.
// run: gpu-assembly stir_rolled
// check: .local
kernel void stir_rolled(global uint *words) {
    uint state[8];
    for (int k = 0; k < 8; k++) state[k] = words[k];
#pragma unroll 1
    for (int round = 0; round < 200; round++) state[round & 7] += state[(round + 3) & 7] * round;
    words[get_global_id(0)] = state[0];
}
