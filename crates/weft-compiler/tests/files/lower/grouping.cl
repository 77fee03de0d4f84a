// Only a kernel that can see its groups is promised whole ones.
// run: prepare
// check: name: "blind"
// check: checks_local_size: true, uniform_groups: false
// check: name: "sees_through_a_call"
// check: checks_local_size: true, uniform_groups: true
// check: name: "shares"
// check: checks_local_size: true, uniform_groups: true
kernel void blind(global int *out) { out[get_global_id(0)] = get_global_size(0); }

size_t groups(void) { return get_num_groups(0); }
kernel void sees_through_a_call(global int *out) { *out = groups(); }

kernel void shares(local int *tile) { *tile = 1; }
