// weft fuzz {"seed":32001713,"range":{"global":[1,12,6],"local":[1,4,3],"offset":[280,252,196]},"out_bytes":640,"typed_bytes":3456,"shared_bytes":256,"lent_bytes":80,"n":34,"launches":[{"u":2271426917,"w":6617295475541850589,"twin_is_out":false,"special":{"floats":[71362,3472883713],"double":4008604054463141788,"ints":[-2147483648,-1],"long":9223372036854775807}}],"enqueues":false,"portable":false,"exact":true,"links":false}
#define DIVIDE(a, op, b) ((b) == 0 || (b) == -1 ? (a) : (a) op (b))
#define BITS(as, x) ((x) != (x) ? 1 : as(x))
#pragma OPENCL FP_CONTRACT OFF
kernel void k32001713(global uint *out, global uint *twin, global void *typed, global uint *shared,
global const uint *in, constant uint *table, local uint *lent, int n, uint u, ulong w,
uint x_bits, uint y_bits, ulong z_bits, int s, int t, long l) {
  size_t item = (((size_t)(get_global_id(0) - get_global_offset(0))) * (size_t)get_global_size(2) + (size_t)(get_global_id(2) - get_global_offset(2))) * (size_t)get_global_size(1) + (size_t)(get_global_id(1) - get_global_offset(1));
  size_t lid = (((size_t)get_local_id(0)) * (size_t)get_local_size(2) + (size_t)get_local_id(2)) * (size_t)get_local_size(1) + (size_t)get_local_id(1);
  int lsize = get_local_size(0) * get_local_size(1) * get_local_size(2);
  float x = as_float(x_bits);
  float y = as_float(y_bits);
  double z = as_double(z_bits);
  local uint8 vectors1[3];
  vectors1[lid / 4][lid % 4 + 0] = lid + 0;
  vectors1[lid / 4][lid % 4 + 4] = lid + 1;
  uint v2 = (uint)((((int2)(1, 4)) ^ (int)get_global_size(0))[(int)s]);
  float v3 = (float)(abs((int)(s ^ (((global const int *)in)[(int)get_local_id(0)] & 1))));
  local uint *tile4 = lent;
  for (int j = lid; j < 19; j += lsize) tile4[j] = v2 + j;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (((uint)DIVIDE(((tile4[2]) & (uint)get_global_size(0)), /, (uint)(((tile4[(tile4[(uint)get_group_id(0)]) % 19]) & 15) - 3)) % 3 == 0)) {
    {
      uint stored = (uint)((int)x);
      if (lid % 4 == 0) vectors1[lid / 4].s04 = stored;
      if (lid % 4 == 1) vectors1[lid / 4].s51 = stored;
      if (lid % 4 == 2) vectors1[lid / 4].s26 = stored;
      if (lid % 4 == 3) vectors1[lid / 4].s73 = stored;
      {
        uint result = vectors1[lid / 4][lid % 4 + 4];
        v3 = (v3 + (float)result);
      }
    }
  }
  out[16 + item * 2 + 1] += (uint)v2;
  out[16 + item * 2 + 1] += BITS(as_uint, v3);
}
