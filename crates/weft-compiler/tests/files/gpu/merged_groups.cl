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
