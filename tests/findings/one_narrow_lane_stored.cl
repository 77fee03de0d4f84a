// weft fuzz {"seed":9002091,"range":{"global":[66],"local":[33],"offset":[54]},"out_bytes":384,"typed_bytes":256,"shared_bytes":256,"lent_bytes":164,"n":23,"launches":[{"u":3925904419,"w":14999909279535716291,"twin_is_out":true}],"enqueues":false,"portable":true}
kernel void k9002091(global uint *out, global uint *twin, global void *typed, global uint *shared,
global const uint *in, constant uint *table, local uint *lent, int n, uint u, ulong w) {
  size_t item = (size_t)(get_global_id(0) - get_global_offset(0));
  uint v2 = in[((int)get_local_id(0) + 131039)];
  ((global ushort *)typed + 62)[(0) * 66 + item] = (ushort)v2;
}
