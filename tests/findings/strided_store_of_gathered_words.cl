// weft fuzz {"seed":30028657,"range":{"global":[24],"local":[8],"offset":null},"out_bytes":384,"typed_bytes":256,"shared_bytes":256,"lent_bytes":64,"n":6,"launches":[{"u":3401868793,"w":11708745403463889379,"twin_is_out":true}],"enqueues":false,"portable":true}
#define GUARDED(p, i, n) ((ulong)(i) < (n) ? (p)[i] : 0)
#define DIVIDE(a, op, b) ((b) == 0 || (b) == -1 ? (a) : (a) op (b))
#define FOLD(x) (uint)((x) ^ (x) >> 32)
#define BITS(as, x) ((x) != (x) ? 1 : as(x))
typedef struct {
  uchar f0;
  int f1[1];
} k30028657_s;
kernel void k30028657(global uint *out, global uint *twin, global void *typed, global uint *shared,
global const uint *in, constant uint *table, local uint *lent, int n, uint u, ulong w) {
  size_t item = (size_t)get_global_id(0);
  int lid = (int)get_local_id(0);
  int lsize = get_local_size(0);
  uint v1 = popcount((uint)n);
  uint v2[13];
  for (int j = 0; j < 13; j++) v2[j] = (v1 ^ v1);
  k30028657_s v3[2] = {{(uchar)((int)get_global_id(0) >> 2)}, {(uchar)DIVIDE((uchar)v1, /, (uchar)(((uchar)v1 & 15) - 3))}};
  local uint *tile4 = lent;
  for (int j = lid; j < 9; j += lsize) tile4[j] = (v2[j] ^ v1) + j;
  barrier(CLK_LOCAL_MEM_FENCE);
  {
    uint *to = (((~(uint)(int)get_global_id(0)) % 16 == 0) ? (uint *)&v2[u % 13] : (uint *)&out[0 + item * 4 + 2]);
    *to = (*to * (v2[3] - v1));
  }
  out[0 + item * 4 + 3] = v2[(in[(n + 131065)] - (uint)0x6d2856c6u) % 13];
  v2[(n % n)] = (v2[(n % n)] + clz((v2[(uint)(int)get_global_id(0) % 13] + v2[(27 - 27)])));
  for (int i6 = 8 - 1; i6 >= 0; i6--) {
    if (((get_local_id(0) * (ulong)16) != (ulong)(int)get_local_id(0))) {
      goto past5;
    }
  }
  if ((((int)get_local_id(0) % n) <= 0)) {
    goto past5;
  }
  if (((int)(tile4[(uint)(int)get_global_id(0) % 9]) < (int)v3[(uint)get_local_size(0) % 2].f0)) {
    goto past5;
  }
  past5:;
  v3[0].f0 = (uchar)v2[(uint)(long)(int)(short)((uint)(int)get_local_linear_id() + 32766u) % 13];
  out[0 + item * 4 + 0] += (uint)v1;
  for (uint j = 0; j < 13; j++) out[0 + item * 4 + 1] += (2 * j + 1) * ((uint)v2[j]);
  for (uint j = 0; j < 2; j++) out[0 + item * 4 + 2] += (2 * j + 1) * (1u * ((uint)v3[j].f0));
  for (uint j = 0; j < 2; j++) out[0 + item * 4 + 1] += (2 * j + 9) * (1u * ((uint)v3[j].f1[0]));
}
