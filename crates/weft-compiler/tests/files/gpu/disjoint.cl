// run: gpu-llvm direct
// variant: {"disjoint_buffers": true}
// check: define ...@weft_direct(..., ptr addrspace(1) noalias
kernel void direct(global int *out, global const int *in) { out[get_global_id(0)] = in[get_global_id(0)]; }

// run: gpu-llvm follows_a_pointer
// variant: {"disjoint_buffers": true}
// not: noalias
// check: store
kernel void follows_a_pointer(global int *out, global const ulong *addresses) { *out = *(global int *)*addresses; }
