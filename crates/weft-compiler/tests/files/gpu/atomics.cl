// options: -cl-std=CL2.0 -D cl_ext_float_atomics -D __opencl_c_ext_fp16_global_atomic_load_store

// run: gpu-assembly relaxed
// not: fence
// check: atom.global.add.u32
// not: fence
kernel void relaxed(global int *count) { atomic_inc(count); }

// run: gpu-assembly ordered
// check: fence.sc.gpu
// check: atom.global.add.u32
// check: fence.acq_rel.gpu
kernel void ordered(global atomic_int *count) { atomic_fetch_add(count, 1); }

// run: gpu-assembly with_the_host
// check: fence.acq_rel.sys
// check: atom.relaxed.sys.max.s32
// not: fence
kernel void with_the_host(global atomic_int *most) {
    atomic_fetch_max_explicit(most, get_global_id(0), memory_order_release, memory_scope_all_svm_devices);
}

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
// run: gpu-assembly one_lane_swaps_for_its_warp
// check: match.any.sync.b64
// check: atom.relaxed.gpu.global.cas.b16
// check: bar.warp.sync
kernel void one_lane_swaps_for_its_warp(global atomic_half *cell, global half *values) {
    values[get_global_id(0)] = atomic_exchange(cell, values[get_global_id(0)]);
}
