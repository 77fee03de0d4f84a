// weft fuzz {"seed":30,"range":{"global":[256],"local":[128],"offset":null},"out_bytes":4096,"typed_bytes":4096,"shared_bytes":256,"lent_bytes":544,"n":11,"launches":[{"u":4229708633,"w":11974615247795719261,"twin_is_out":false}],"enqueues":false,"portable":true}
#define GUARDED(p, i, n) ((ulong)(i) < (n) ? (p)[i] : 0)
#define DIVIDE(a, op, b) ((b) == 0 || (b) == -1 ? (a) : (a) op (b))
#define FOLD(x) (uint)((x) ^ (x) >> 32)
#define BITS(as, x) ((x) != (x) ? 1 : as(x))
typedef struct {
  uint f0;
  uint f1[2];
  uchar f2;
  ulong f3;
} k30_s;
kernel void k30(global uint *out, global uint *twin, global void *typed, global uint *shared,
global const uint *in, constant uint *table, local uint *lent, int n, uint u, ulong w) {
  size_t item = (size_t)get_global_id(0);
  uint lid = (uint)get_local_id(0);
  int lsize = get_local_size(0);
  uint v1 = ((uint)13 + in[((int)get_group_id(0) + 131070)]);
  int v2 = (int)((uint)(int)v1 + (uint)(int)0x7b623e18u);
  k30_s v3[2] = {{(v1 & in[(n - 11)])}, {v1}};
  {
    uint result = work_group_broadcast(rotate((in[(n + 131060)] + (uint)GUARDED(in + 131063, n, 9)), ((uint)GUARDED(table + 1014, n, 10) + (uint)(int)get_group_id(0))), 231 % get_local_size(0));
    v1 = (v1 ^ result);
  }
  if ((((ulong)n - (get_local_size(0) + (ulong)n)) > (ulong)(uint)get_local_size(0))) {
    v2 = (int)((uint)v2 ^ (uint)(int)GUARDED(((global const int *)in) + 131070, ((char)((uint)(int)get_global_id(0) + 114u) >> 5), 2));
  }
  if (((((n * 2) + n) < 33) != (((uint)GUARDED(in + 131067, n, 5) / (uint)2) % 5 != 0))) {
    for (int i4 = 0; i4 < (int)((uint)(((int)(uint)get_group_id(0) - (int)get_global_id(0)) - ((int)item % n)) % 5); i4++) {
      for (int i5 = 0; i5 < 6; i5++) {
        v2 = (int)((uint)v2 + (uint)v2);
        {
          int i6 = -1;
          while (++i6 < 6 && ((v1 + v1) % 16 != 0)) {
            v1 = (uint)(((ulong)v2 > ((ulong)v2 << ((constant ulong *)table)[((uint)get_global_size(0) + 255u)])) ? popcount(((uint)GUARDED(in + 131070, n, 2) - (uint)GUARDED(in + 131065, n, 7))) : (uint)(int)((uint)v2 - (uint)v2));
            out[0 + 1 * 256 + item] += (min((uint)i5, (uint)0x0u) << in[((ulong)(int)((uint)(int)get_global_size(0) + 2147483391u) - 2147352576ul)]);
          }
        }
        v2 = (int)((uint)v2 ^ (uint)v2);
      }
      v2 = rotate((int)(long)((n * -1) + (int)get_group_id(0)), (int)DIVIDE(((int)(uint)get_group_id(0) / 2), /, (int)((((global const int *)in)[(((uint)get_global_size(0) & 3) + 131068u)] & 15) - 3)));
    }
  } else {
    {
      int first = (((((int)get_local_linear_id() + 8) | 47) * -3) + 131065);
      {
        uint result = 0 + 1u * ((global const uint *)in)[first + 6] + 3u * ((global const uint *)in)[first + 3] + 5u * ((global const uint *)in)[first + 2] + 7u * ((global const uint *)in)[first + 5] + 9u * ((global const uint *)in)[first + 0] + 11u * ((global const uint *)in)[first + 4] + 13u * ((global const uint *)in)[first + 1];
        v3[in[((int)get_local_size(0) - 1)] % 2].f0 = (v3[in[((int)get_local_size(0) - 1)] % 2].f0 + result);
      }
    }
  }
  for (int i7 = 0; i7 < (int)(v1 % 9); i7++) {
    {
      int first = (((min((int)i7, (int)n) ^ 1) * 3) + 131042);
      {
        uint result = 0 + 1u * ((global const uint *)in)[first + 4] + 3u * ((global const uint *)in)[first + 6] + 5u * ((global const uint *)in)[first + 2] + 7u * ((global const uint *)in)[first + 5] + 9u * ((global const uint *)in)[first + 8] + 11u * ((global const uint *)in)[first + 0];
        v3[0].f2 = (uchar)((uint)v3[0].f2 - (uint)(uchar)result);
      }
    }
  }
  if (((ulong)in[((int)get_global_size(0) + 130815)] >= bitselect((ulong)0x6425bf18cdf95310u, ((global const ulong *)in)[((int)get_group_id(0) + 65534)], ((global const ulong *)in)[((int)get_local_size(0) - 1)]))) {
    v3[(uint)(long)(ushort)((uint)(int)get_local_id(0) + 65501u) % 2].f0 = (v3[(uint)(long)(ushort)((uint)(int)get_local_id(0) + 65501u) % 2].f0 - hadd(in[(n - 11)], in[(n + 131060)]));
  }
  out[0 + 2 * 256 + item] += (uint)v1;
  out[0 + 2 * 256 + item] += (uint)v2;
  for (uint j = 0; j < 2; j++) out[0 + 1 * 256 + item] += (2 * j + 1) * (1u * ((uint)v3[j].f0));
  for (uint j = 0; j < 2; j++) out[0 + 2 * 256 + item] += (2 * j + 9) * (1u * ((uint)v3[j].f1[0]) + 7u * ((uint)v3[j].f1[1]));
  for (uint j = 0; j < 2; j++) out[0 + 0 * 256 + item] += (2 * j + 17) * (1u * ((uint)v3[j].f2));
  for (uint j = 0; j < 2; j++) out[0 + 2 * 256 + item] += (2 * j + 25) * (1u * (FOLD(v3[j].f3)));
}
