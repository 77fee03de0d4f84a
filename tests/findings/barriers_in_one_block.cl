// weft fuzz {"seed":38,"range":{"global":[104],"local":[52],"offset":null},"out_bytes":1280,"typed_bytes":14208,"shared_bytes":256,"lent_bytes":240,"n":8,"launches":[{"u":3162682479,"w":15470868413891301480,"twin_is_out":false}],"enqueues":false,"portable":true}
#define GUARDED(p, i, n) ((ulong)(i) < (n) ? (p)[i] : 0)
#define DIVIDE(a, op, b) ((b) == 0 || (b) == -1 ? (a) : (a) op (b))
#define FOLD(x) (uint)((x) ^ (x) >> 32)
#define BITS(as, x) ((x) != (x) ? 1 : as(x))
kernel void k38(global uint *out, global uint *twin, global void *typed, global uint *shared,
global const uint *in, constant uint *table, local uint *lent, int n, uint u, ulong w) {
  size_t item = (size_t)get_global_id(0);
  int lid = (int)get_local_id(0);
  int lsize = get_local_size(0);
  uint v1 = (~in[((int)get_local_linear_id() + 131020)]);
  int v2 = (int)((uint)((global const int *)in)[((uint)get_local_size(0) + 131019u)] + (uint)n);
  local uint *tile3 = lent;
  for (int j = lid; j < 55; j += lsize) tile3[j] = ((uint)v2 ^ in[(23 + 131048)]) + j;
  barrier(CLK_LOCAL_MEM_FENCE);
  {
    uint carried = bitselect(((uint)GUARDED(in + 130972, (int)get_global_size(0), 100) + (uint)v2), ((uint)(int)get_local_id(0) & (uint)(int)item), tile3[(uint)((table[(n + 1015)] < (uint)0x6u) ? (int)get_group_id(0) : (int)get_global_size(0)) % 55]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if ((((int)get_local_id(0) & 3) != 2)) tile3[(lid + n) % lsize] ^= carried;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  {
    uint *to = (((n / n) == n) ? (uint *)&v1 : &v1);
    *to = (*to + bitselect((uint)v2, tile3[get_local_id(0)], tile3[(int)get_group_id(0)]));
  }
  {
    uint carried = (~(v1 >> (uint)1));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid == in[((in[((uint)get_global_size(0) + 130967u)] % 2 == 0) ? n : (int)get_group_id(0))] % lsize) tile3[(((int)(uint)get_local_size(0) - 12) + 11)] = carried;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  {
    uint carried = ((uint)((global ulong *)typed + 8)[(2) * 104 + item] - (v1 * (uint)0x7u));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid == (uint)GUARDED(in + 131037, (get_global_size(0) - (ulong)(int)get_group_id(0)), 35) % lsize) tile3[(uint)(short)((uint)(int)get_global_id(0) + 32726u) % 55] = carried;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (((uint)(int)get_global_id(0) >= (uint)(int)get_local_id(0))) {
    goto past4;
  }
  if ((tile3[(27 - 27)] < u)) {
    goto past4;
  }
  v1 = (v1 - (uint)(uchar)DIVIDE((uchar)n, %, (uchar)(((uchar)tile3[33] & 15) - 3)));
  past4:;
  v2 = (int)((uint)v2 - (uint)(int)((uint)mul_hi((int)((uint)(int)0x6u * (uint)(int)get_local_size(0)), (int)((uint)((global const int *)in)[(get_global_size(0) + 130967ul)] - (uint)(int)0x675b54f7u)) * (uint)(int)((((uint)get_global_size(0) / (uint)2) % 3 == 0) ? (int)(uint)n : (~((global const int *)in)[(n + 131063)]))));
  out[8 + 2 * 104 + item * 7919 % 104] += (uint)v1;
  out[8 + 2 * 104 + item * 7919 % 104] += (uint)v2;
}
