// Barriers become loops, and atomics on local memory plain operations. Those on global memory stay.
// run: cpu-llvm count
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true}
// not: __weft_barrier
// not: atomicrmw add ptr addrspace(3)
// check: atomicrmw add ptr addrspace(1)
// not: __weft_barrier
// not: atomicrmw add ptr addrspace(3)
kernel void count(global int *total, global const uchar *in) {
    local int bins[256];
    bins[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[in[get_global_id(0)]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&total[get_local_id(0)], bins[get_local_id(0)]);
}

// A vector's lanes add to one address together.
// run: cpu-llvm sum
// variant: {"narrow_ids": true, "uniform_groups": true, "zero_offset": true}
// check: @llvm.vector.reduce.add
// check: atomicrmw add
kernel void sum(global int *total, global const int *in) { atomic_add(total, in[get_global_id(0)]); }

// A compare-and-swap that will fail only loads.
// run: cpu-llvm claim
// check: load atomic i32
// check: cmpxchg
kernel void claim(global int *slots, global const int *keys) { atomic_cmpxchg(slots + keys[get_global_id(0)], 0, 1); }
