// Four groups load together and then pass one barrier, each with local memory of its own.
// run: gpu-assembly mirror
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "local_size": [256, 1, 1], "global_size": [16777216, 1, 1], "local_memory": 1024}
// check: ld.global...+3072]
// check: st.shared...+3200]
// check: bar.sync
// not: bar.sync

// A small launch needs all its threads.
// run: gpu-assembly mirror
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "local_size": [256, 1, 1], "global_size": [65536, 1, 1], "local_memory": 1024}
// check: ld.global
// not: ld.global
kernel void mirror(global int *words) {
    local int tile[256];
    tile[get_local_id(0)] = words[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    words[get_global_id(0)] = tile[255 - get_local_id(0)];
}

// Groups that may take different ways stay apart.
// run: gpu-assembly climb
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "local_size": [256, 1, 1], "global_size": [16777216, 1, 1], "local_memory": 0}
// check: st.global
// not: st.global
kernel void climb(global int *roots, global const int *parents) {
    int node = get_global_id(0);
    while (parents[node] != node) node = parents[node];
    roots[get_global_id(0)] = node;
}

// All groups fill the table alike, so there is one, and a load from it serves all four.
// run: gpu-llvm scale
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "local_size": [256, 1, 1], "global_size": [1048576, 1, 1], "local_memory": 2048}
// check: store float
// not: store float
// check: barrier
// check: load float, ptr addrspace(3)
// not: load float, ptr addrspace(3)
kernel void scale(global int *words, global const float *weights) {
    local float table[256];
    local int tile[256];
    table[get_local_id(0)] = weights[get_local_id(0)];
    tile[get_local_id(0)] = words[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    words[get_global_id(0)] = tile[255 - get_local_id(0)] * table[get_local_id(0) ^ 1];
}

// A store that may reach the table gives each group its own.
// run: gpu-llvm stray
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true, "local_size": [256, 1, 1], "global_size": [1048576, 1, 1], "local_memory": 2048}
// check: store float
// check: store float
// check: store float
// check: store float
// check: barrier
kernel void stray(global int *words, global const float *weights) {
    local float table[256];
    local int tile[256];
    table[get_local_id(0)] = weights[get_local_id(0)];
    tile[words[get_global_id(0)]] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    words[get_global_id(0)] = tile[255 - get_local_id(0)] * table[get_local_id(0) ^ 1];
}
