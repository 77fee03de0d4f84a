// A sum in a lone work-item's loop does not keep the rest of it scalar, and its structs need no gather.
// run: cpu-llvm forces
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "disjoint_buffers": true, "local_size": [1, 1, 1], "global_size": [4, 1, 1]}
// check: @llvm.cttz
// check: define ....loop
// not: gather
// check: load <8 x float>, ptr addrspace(3)
// not: gather
// check: ret void
typedef struct { float x, y, q, pull, spare; } Atom;
kernel void forces(global float *out, const global float *in) {
    local Atom atoms[64];
    for (int j = 0; j < 64; j++) atoms[j].x = in[j], atoms[j].y = in[64 + j], atoms[j].q = in[128 + j], atoms[j].pull = 0;
    float sum = 0;
    for (int j = 0; j < 64; j++) {
        float dx = atoms[j].x - in[200], dy = atoms[j].y - in[201], square = dx * dx + dy * dy;
        if (square < 1) {
            float force = atoms[j].q * exp(-square) / sqrt(square);
            sum += force;
            atoms[j].pull -= force * dx;
        }
    }
    out[get_global_id(0)] = sum + atoms[(int)in[202]].pull;
}

// Inside the picture there are no masks, and bytes stay bytes.
// run: cpu-llvm brighten
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "disjoint_buffers": true, "local_size": [64, 1, 1], "global_size": [4096, 1, 1]}
// check: load <32 x i8>
// check: @llvm.uadd.sat.v32i8
kernel void brighten(global uchar4 *out, const global uchar4 *a, const global uchar4 *b) {
    int x = get_global_id(0);
    if (x < 4001) out[x] = convert_uchar4_sat(convert_int4(a[x]) + convert_int4(b[x]));
}

// A volatile index keeps its stride.
// run: cpu-llvm hidden_index
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "disjoint_buffers": true, "local_size": [64, 1, 1], "global_size": [4096, 1, 1]}
// not: gather
// check: load <8 x i32>, ptr addrspace(1)
// not: gather
kernel void hidden_index(global int *out, const global int *in) {
    volatile int x = get_global_id(0);
    out[x] = in[x];
}

// Local memory needs no masked store.
// run: cpu-llvm halves
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true}
// not: masked.store.v8i32.p3
// not: maskstore
// check: ret void
kernel void halves(local int *part, int half_size) {
    int i = get_local_id(0);
    if (i < half_size) part[i] += 5;
}

// A loop with `continue` has one way back, so that LLVM makes no nest of it.
// run: isolate walk
// check: phi i32 [ 1,
// not: phi i32 [...], [...], [
kernel void walk(global int *found, const global float *bounds, int leaves) {
    int stack[32], depth = 1, count = 0;
    stack[0] = 1;
    while (depth) {
        int node = stack[--depth];
        if (bounds[node] < get_global_id(0)) continue;
        if (node >= leaves) count++;
        else stack[depth++] = 2 * node, stack[depth++] = 2 * node + 1;
    }
    found[get_global_id(0)] = count;
}

// A row that each work-item copies moves in runs.
// run: cpu-llvm copy_rows
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "disjoint_buffers": true, "local_size": [64, 1, 1], "global_size": [4096, 1, 1]}
// not: gather
// check: load <8 x float>, ptr addrspace(1)
// not: gather
// check: ret void
kernel void copy_rows(global float *out, const global float *in) {
    local float rows[64][32];
    int x = get_local_id(0);
    for (int k = 0; k < 32; k++) rows[x][k] = in[get_global_id(0) * 512 + k];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = exp(sin(rows[0][get_group_id(0) % 32] * x));
}

// A sparse row may be short, so its loop runs in vectors only in a challenger.
// run: cpu-llvm sparse_rows
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "disjoint_buffers": true, "local_size": [1, 1, 1], "global_size": [1, 1, 1]}
// not: define ....loop

// run: cpu-llvm sparse_rows
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "disjoint_buffers": true, "local_size": [1, 1, 1], "global_size": [1, 1, 1], "candidate": 2}
// check: define ....loop

// run: cpu-llvm sparse_rows
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "disjoint_buffers": true, "local_size": [64, 1, 1], "global_size": [4096, 1, 1]}
// not: define ....loop

// run: cpu-llvm sparse_rows
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "disjoint_buffers": true, "local_size": [64, 1, 1], "global_size": [4096, 1, 1], "candidate": 1}
// check: define ....loop
kernel void sparse_rows(global float *out, const global int *start, const global int *column, const global float *in) {
    int row = get_global_id(0);
    float sum = 0;
    for (int k = start[row]; k < start[row + 1]; k++) sum += in[column[k]] * in[k];
    out[row] = sum;
}
