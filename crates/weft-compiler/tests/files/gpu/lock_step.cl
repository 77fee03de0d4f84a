// Each work-item writes to the right of column `k`, and reads other rows only in that column.
// run: gpu-assembly eliminate
// not: bar.warp.sync

// Here it writes that column too.
// run: gpu-assembly eliminate
// options: -D FIRST=k
// check: bar.warp.sync

// And here the next column is read with no barrier before it.
// run: gpu-assembly eliminate
// options: -D NO_BARRIER
// check: bar.warp.sync
#ifndef FIRST
#define FIRST k + 1
#endif
kernel void eliminate(global float *out) {
    local float m[32][32];
    int row = get_local_id(0);
    for (int k = 0; k < 32; k++) {
        for (int j = FIRST; j <= row; j++) m[row][j] -= m[row][k] * m[j][k];
#ifndef NO_BARRIER
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
    }
    out[row] = m[row][row];
}
