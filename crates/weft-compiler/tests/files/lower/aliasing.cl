// run: isolate alone
// check: @weft.kernel.0(ptr addrspace(1) noalias ..., ptr addrspace(1) noalias
// Across a barrier only what is never written stays `noalias`.
// run: isolate together
// check: @weft.kernel.1(ptr addrspace(1) noalias
// not: noalias
kernel void alone(const global int *restrict in, global int *restrict out) { out[0] = in[0]; }

kernel void together(const global int *restrict in, global int *restrict out) {
    out[get_local_id(0)] = in[0];
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[64 + get_local_id(0)] = out[0];
}
