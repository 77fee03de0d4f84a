// options: -cl-std=CL3.0
// After a loop all lanes take part, however they left it.
// run: gpu-assembly after_a_loop
// not: activemask
// check: shfl.sync.idx.b32 ..., 31, -1;
kernel void after_a_loop(volatile global int *v) {
    for (int old = *v, seen; (seen = atomic_cmpxchg(v, old, old + 1)) != old;) old = seen;
    v[get_global_id(0)] = intel_sub_group_shuffle_xor((int)get_global_id(0), 1);
}

// A loop that all lanes repeat alike needs no vote.
// run: gpu-assembly in_a_uniform_loop
// not: vote
// check: shfl.sync.idx.b32 ..., 31, -1;
// not: vote
kernel void in_a_uniform_loop(global int *v, int n) {
    int x = v[get_global_id(0)];
    for (int step = 1; step < n; step *= 2) x += intel_sub_group_shuffle_xor(x, step);
    v[get_global_id(0)] = x;
}

// run: gpu-assembly in_a_branch
// not: activemask
// check: vote.sync.ballot.b32 ..., -1;
// check: shfl.sync.idx.b32 ..., 31, %r
kernel void in_a_branch(global int *v) {
    int x = v[get_global_id(0)];
    if (x > 0) x = intel_sub_group_shuffle_xor(x, 1);
    v[get_global_id(0)] = x;
}
