// weft fuzz {"seed":356,"range":{"global":[6,32,6],"local":[2,8,3],"offset":null},"out_bytes":18432,"typed_bytes":78336,"shared_bytes":5376,"lent_bytes":224,"n":39,"launches":[{"u":4112670206,"w":13196053656459141361,"twin_is_out":true,"special":null}],"enqueues":false,"portable":false,"exact":true,"links":false}
#define GUARDED(p, i, n) ((ulong)(i) < (n) ? (p)[i] : 0)
#pragma OPENCL FP_CONTRACT OFF
kernel void k356(global uint *out, global uint *twin, global void *typed, global uint *shared,
global const uint *in, constant uint *table, local uint *lent, int n, uint u, ulong w) {
  uint item = (((uint)get_global_id(2)) * (uint)get_global_size(1) + (uint)get_global_id(1)) * (uint)get_global_size(0) + (uint)get_global_id(0);
  uint lid = (((uint)get_local_id(2)) * (uint)get_local_size(1) + (uint)get_local_id(1)) * (uint)get_local_size(0) + (uint)get_local_id(0);
  int lsize = get_local_size(0) * get_local_size(1) * get_local_size(2);
  uint v1 = (uint)((in[(n + 131032)] % 61 != 0) ? in[0] : (uint)1);
  int v4 = ((global const int *)in)[0];
  global uint *tile6 = shared + 51 + (((get_group_id(2)) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0)) * 53;
  for (int j = lid; j < 53; j += lsize) tile6[j] = (uint)1 + j;
  barrier(CLK_GLOBAL_MEM_FENCE);
  {
    uint term = (uint)v4;
    for (uint old = 0, seen; (seen = atomic_cmpxchg(shared + 2, old, old + term)) != old;) old = seen;
  }
  {
    uint term = (uint)1;
    for (int done = 0; !done;) if (!atomic_cmpxchg(shared + 0, 0, 1)) {
      atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);
      shared[1] += term;
      atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);
      atomic_xchg(shared + 0, 0);
      done = 1;
    }
  }
  for (int i7 = 0; i7 < n; i7++) v1 = (v1 + (uint)GUARDED(in + 131056, ((i7 & 7) + ((int)get_global_id(0) + (int)get_local_id(1))), 16));
  out[0 + item * 4 + 0] += (uint)v1;
}
