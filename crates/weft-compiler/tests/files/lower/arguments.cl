// options: -cl-std=CL3.0
// run: prepare
// check: kind: Value, offset: 0, size: 1, name: "c"
// check: kind: Value, offset: 16, size: 16, name: "v", type_name: "float3"
// check: kind: Value, offset: 64, size: 64, name: "s"
// check: kind: Global, offset: 128...is_const: true, is_restrict: true, is_volatile: false
// check: kind: Constant
// check: kind: Local
// check: kind: Image(D2Array, WriteOnly)
// check: kind: Sampler
// check: kind: Pipe(ReadOnly)
// check: kind: Queue...args_size: 184
// check: attributes: "reqd_work_group_size(1,2,3) vec_type_hint(uint4)", required_local_size: Some([1, 2, 3])
// check: uniform_groups: false
typedef struct __attribute__((aligned(64))) {
    int a;
} Wide;
typedef sampler_t Alias;

kernel __attribute__((reqd_work_group_size(1, 2, 3), vec_type_hint(uint4))) void
k(char c, float3 v, Wide s, const global int *restrict g, constant int *t, local int *l, write_only image2d_array_t i,
  Alias a, read_only pipe int p, queue_t q) {}
