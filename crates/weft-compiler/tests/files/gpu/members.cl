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

// Lanes that pass values through local memory meet again after the branch round a write.
// run: gpu-assembly passed_on
// not: activemask
// check: st.shared
// check: bar.warp.sync...-1
// check: ld.shared
// not: activemask
kernel void passed_on(global int *out) {
    local int t[64];
    int i = get_local_id(0);
    if (out[i] > 0) t[i] = out[i + 64];
    out[i] = t[i ^ 1];
}

// Not where one of them may hold a lock that another waits for.
// run: gpu-assembly passed_on_under_lock
// check: activemask
kernel void passed_on_under_lock(global int *out, volatile global int *lock) {
    local int t[64];
    int i = get_local_id(0);
    while (atomic_cmpxchg(lock, 0, 1)) {}
    t[i] = i;
    out[i] = t[i ^ 1];
    atomic_xchg(lock, 0);
}
