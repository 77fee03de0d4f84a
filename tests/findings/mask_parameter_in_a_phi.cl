// weft fuzz {"seed":3000924,"range":{"global":[10,5,24],"local":null,"offset":null},"out_bytes":28800,"typed_bytes":81664,"shared_bytes":256,"lent_bytes":36,"n":19,"launches":[{"u":840407048,"w":3968996852267188701,"twin_is_out":false,"special":null}],"enqueues":false,"portable":false,"exact":true,"links":false}
#define GUARDED(p, i, n) ((ulong)(i) < (n) ? (p)[i] : 0)
#define DIVIDE(a, op, b) ((b) == 0 || (b) == -1 ? (a) : (a) op (b))
#pragma OPENCL FP_CONTRACT OFF
__attribute__((noinline)) ushort k3000924_f1(global const uint *in, ushort a, uint b, uint *p) {
  uint v2 = (uint)1;
  if (((ushort)DIVIDE(((global const ushort *)in)[(9 + 262134)], %, (ushort)((((global const ushort *)in)[(get_global_size(0) + 262133ul)] & 15) - 3)) < (ushort)(int)0x6u)) {
    if (((uint)(int)(*p) % 4 != 0)) {
      return a;
    }
  } else {
  }
  uint sum = 0;
  sum += (uint)a;
  *p += sum;
  return (ushort)sum;
}
kernel void k3000924(global uint *out, global uint *twin, global void *typed, global uint *shared,
global const uint *in, constant uint *table, local uint *lent, int n, uint u, ulong w) {
  uint v4 = (uint)1;
  {
    ushort result = k3000924_f1(in, (ushort)1, v4, &v4);
    v4 = (uint)result;
  }
}
