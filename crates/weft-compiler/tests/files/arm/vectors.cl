// options: -cl-std=CL3.0
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define ROW kernel __attribute__((reqd_work_group_size(16, 1, 1))) void

// run: neon-assembly rotate_channels
// variant: {"local_size": [16, 1, 1], "uniform_groups": true, "narrow_ids": true, "zero_offset": true}
// check: ld3	{
// check: st3	{
ROW rotate_channels(global float *out, global const float *in) {
    float3 pixel = vload3(get_global_id(0), in);
    vstore3((float3)(pixel.y * pixel.z, pixel.z + pixel.x, pixel.x), get_global_id(0), out);
}

// run: neon-assembly magnitudes
// variant: {"local_size": [16, 1, 1], "uniform_groups": true, "narrow_ids": true, "zero_offset": true}
// check: ld2	{
ROW magnitudes(global float *out, global const float2 *in) {
    float2 z = in[get_global_id(0)];
    out[get_global_id(0)] = z.x * z.x + z.y * z.y;
}

// An interleaved store would write the gaps, and an interleaved load would read past the last element.
// run: neon-assembly gaps
// variant: {"local_size": [16, 1, 1], "uniform_groups": true, "narrow_ids": true, "zero_offset": true}
// not: ld2
// not: st2
ROW gaps(global float *out, global const float *in) { out[2 * get_global_id(0)] = in[2 * get_global_id(0)] + 1; }

// run: neon-assembly halves
// variant: {"local_size": [16, 1, 1], "uniform_groups": true, "narrow_ids": true, "zero_offset": true}
// not: fcvt
// check: fmla	v...h
// not: fcvt

// run: armv8-assembly halves
// variant: {"local_size": [16, 1, 1], "uniform_groups": true, "narrow_ids": true, "zero_offset": true}
// check: fcvtl
// not: fmla	v...h
ROW halves(global half *x, global const half *y) {
    size_t i = get_global_id(0);
    x[i] = fma(x[i], y[i], y[i]) * y[i] + x[i];
}

// run: neon-assembly dots
// variant: {"local_size": [16, 1, 1], "uniform_groups": true, "narrow_ids": true, "zero_offset": true}
// check: sdot	v...4s

// run: armv8-assembly dots
// variant: {"local_size": [16, 1, 1], "uniform_groups": true, "narrow_ids": true, "zero_offset": true}
// not: sdot
ROW dots(global int *sums, global const char4 *a, global const char4 *b) {
    size_t i = get_global_id(0);
    sums[i] += dot(a[i], b[i]);
}

// run: neon-assembly widen_chars
// variant: {"local_size": [16, 1, 1], "uniform_groups": true, "narrow_ids": true, "zero_offset": true}
// check: sshll
ROW widen_chars(global int *out, global const char *in) { out[get_global_id(0)] = in[get_global_id(0)]; }

// run: sve-assembly look_up
// variant: {"local_size": [16, 1, 1], "uniform_groups": true, "narrow_ids": true, "zero_offset": true}
// check: ptrue	p...s, vl4
// check: ld1w	{...s, sxtw #2]

// run: sve-assembly look_up
// variant: {"local_size": [16, 1, 1], "uniform_groups": true, "narrow_ids": true, "zero_offset": true}
// not: csel	x...ne
// check: st1w	{

// A lane that is off takes a harmless address, without a branch.
// run: neon-assembly look_up
// variant: {"local_size": [16, 1, 1], "uniform_groups": true, "narrow_ids": true, "zero_offset": true}
// check: umaxp
// check: csel
// check: ldr	s
ROW look_up(global float *out, global const float *table, global const int *index) {
    int i = get_global_id(0), at = index[i];
    if (at != -1) out[i] = exp(table[at]);
}

// Scalars decide the test of bounds, and a tile inside them moves its vectors in pairs.
// run: neon-assembly scale
// variant: {"local_size": [16, 1, 1], "uniform_groups": true, "narrow_ids": true, "zero_offset": true}
// not: umaxp
// not: uminp
// check: ldp	q
// not: umaxp
// not: uminp
ROW scale(global float *x, int n) {
    int i = get_global_id(0);
    if (i < n) x[i] *= 3;
}

// run: neon-assembly exchange
// check: tbl	v
ROW exchange(global uint *x, global const uint *from) {
    size_t i = get_global_id(0);
    x[i] = intel_sub_group_shuffle(x[i], from[i]);
}
