// weft fuzz {"seed":5001800,"range":{"global":[60,2],"local":[60,2],"offset":null},"out_bytes":1024,"typed_bytes":2944,"shared_bytes":256,"lent_bytes":512,"n":13,"launches":[{"u":2591063673,"w":1080445311712450240,"twin_is_out":false,"special":null},{"u":2237336960,"w":18002247648799185020,"twin_is_out":false,"special":null}],"enqueues":false,"portable":false,"exact":false,"links":false}
#define GUARDED(p, i, n) ((ulong)(i) < (n) ? (p)[i] : 0)
#define DIVIDE(a, op, b) ((b) == 0 || (b) == -1 ? (a) : (a) op (b))
#define FOLD(x) (uint)((x) ^ (x) >> 32)
#define BITS(as, x) ((x) != (x) ? 1 : as(x))
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT ON
__attribute__((noinline)) half k5001800_f5(global const uint *in, half a, uint b, uint *p) {
  uint v6 = ((uint)0x0u >> b);
  uint v7 = popcount((*p));
  {
    int first = (((int)get_local_id(1) - (int)(uchar)((uint)(int)get_local_id(0) + 234u)) + 131066);
    {
      uint result = 0 + 1u * ((global const uint *)in)[first + 0] + 3u * ((global const uint *)in)[first + 3] + 5u * ((global const uint *)in)[first + 2] + 7u * ((global const uint *)in)[first + 4] + 9u * ((global const uint *)in)[first + 1];
      a = (a + (half)result);
    }
  }
  v6 = (v6 + (v6 / (uint)10));
  uint sum = 0;
  sum += (uint)b;
  sum += (uint)BITS(as_ushort, a);
  sum += (uint)(*p);
  sum += (uint)v6;
  sum += (uint)v7;
  *p += sum;
  return (half)sum;
}
kernel void k5001800(global uint *out, global uint *twin, global void *typed, global uint *shared,
global const uint *in, constant uint *table, local uint *lent, int n, uint u, ulong w) {
  size_t item = ((size_t)get_global_id(1)) * (size_t)get_global_size(0) + (size_t)get_global_id(0);
  size_t lid = ((size_t)get_local_id(1)) * (size_t)get_local_size(0) + (size_t)get_local_id(0);
  int lsize = get_local_size(0) * get_local_size(1);
  local ushort4 vectors10[60];
  vectors10[lid / 2][lid % 2 + 0] = lid + 0;
  vectors10[lid / 2][lid % 2 + 2] = lid + 1;
  uint v11 = (in[(n - 13)] << in[((int)item + 130952)]);
  uint v12 = (v11 << (uint)w);
  float3 v13[8];
  for (int j = 0; j < 8; j++) v13[j] = pow(fabs(convert_float3(((uint3)(v12)))), (convert_float3(vload3(0, ((global const char *)in) + (((int)get_global_id(0) + 524226)))) * ((float3)((float)0x1.3p-4f))));
  float3 v14 = ((float3)(v13[v11 % 8].s2));
  uint v15 = min((uint)0xffffffffu, table[((uint)get_global_id(0) + 964u)]);
  half v16[5];
  for (int j = 0; j < 5; j++) v16[j] = sin((half)v12);
  local uint tile17[123];
  for (int j = lid; j < 123; j += lsize) tile17[j] = (v11 >> (uint)5) + j;
  barrier(CLK_LOCAL_MEM_FENCE);
  local uint tile18[120];
  for (int j = lid; j < 120; j += lsize) tile18[j] = (in[(uint)get_group_id(1)] * (tile17[120])) + j;
  barrier(CLK_LOCAL_MEM_FENCE);
  {
    uint carried = (uint)(((uint)(int)GUARDED(((global const int *)in) + 131041, (int)get_global_size(0), 31) % 5 == 0) ? ((uint)n ^ in[((int)get_local_size(0) + 131011)]) : convert_uint_sat(((convert_double4(vload4(0, ((global const char *)in) + ((int)get_group_id(0)))) * ((double4)((double)0x1.3p-4f)))).s1));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid == (uint)GUARDED(table + 1023, add_sat((int)(int)(uint)get_group_id(0), -7), 1) % lsize) tile17[78] = carried;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  switch ((tile17[53]) % 6) {
    case 2: {
      for (int i19 = 0; i19 < (int)((uint)(int)(uchar)((uint)(n & 15) + 241u) % 8); i19++) {
        if (all(convert_double4(((half4)(v16[2]))) >= shuffle(((double4)((double)-1.75f)), convert_ulong4_sat((v14).s1111)))) {
          for (int i20 = 0; i20 < n; i20++) v11 = (v11 - in[min((long)(long)i20, (long)n)]);
        } else {
          {
            ushort stored = clz((ushort)v12);
            if (lid % 2 == 0) vectors10[lid / 2].s20 = stored;
            if (lid % 2 == 1) vectors10[lid / 2].s31 = stored;
            {
              ushort result = vectors10[lid / 2][lid % 2 + 2];
              v13[(uint)(i19 + (int)get_local_linear_id()) % 8] = (v13[(uint)(i19 + (int)get_local_linear_id()) % 8] + convert_float3(((ushort3)(result))));
            }
          }
        }
      }
      break;
    }
    case 4: {
      {
        ushort stored = (ushort)v12;
        vectors10[lid / 2][lid % 2 + 0] ^= stored;
        {
          ushort result = vectors10[lid / 2][lid % 2 + 0];
          v13[0].s1 = (v13[0].s1 + (float)result);
        }
      }
      break;
    }
    case 0: {
      out[16 + 1 * 120 + item * 7919 % 120] ^= (~((uint)n + v11));
      break;
    }
    case 1: {
      {
        half result = k5001800_f5(in, rint(((half)((global const char *)in)[((int)get_global_size(0) + 524227)] * (half)0x1.3p-4f)), clz((uint)GUARDED(in + 131059, (int)get_global_size(0), 13)), (((half)(int)get_global_size(0) >= v16[(uint)get_local_linear_id() % 5]) ? (uint *)&v12 : &v12));
        v16[3] = (v16[3] + result);
      }
    }
  }
  out[16 + 1 * 120 + item * 7919 % 120] = out[16 + (0) * 120 + item * 7919 % 120] + v15;
  out[16 + 0 * 120 + item * 7919 % 120] = out[16 + 0 * 120 + item * 7919 % 120] + (uint)n;
  out[16 + 1 * 120 + item * 7919 % 120] = (uint)get_local_linear_id();
  out[16 + 1 * 120 + item * 7919 % 120] = twin[16 + 1 * 120 + item * 7919 % 120] + (uint)0xffffffffu;
  out[16 + 0 * 120 + item * 7919 % 120] = out[16 + 0 * 120 + item * 7919 % 120] + (uint)0x0u;
  out[16 + 0 * 120 + item * 7919 % 120] += (uint)v11;
  out[16 + 1 * 120 + item * 7919 % 120] += (uint)v12;
  for (uint j = 0; j < 8; j++) out[16 + 0 * 120 + item * 7919 % 120] += (2 * j + 1) * (1u * (BITS(as_uint, v13[j].s0)) + 7u * (BITS(as_uint, v13[j].s1)) + 13u * (BITS(as_uint, v13[j].s2)));
  out[16 + 0 * 120 + item * 7919 % 120] += 1u * (BITS(as_uint, v14.s0)) + 7u * (BITS(as_uint, v14.s1)) + 13u * (BITS(as_uint, v14.s2));
  out[16 + 0 * 120 + item * 7919 % 120] += (uint)v15;
  for (uint j = 0; j < 5; j++) out[16 + 1 * 120 + item * 7919 % 120] += (2 * j + 1) * ((uint)BITS(as_ushort, v16[j]));
}
