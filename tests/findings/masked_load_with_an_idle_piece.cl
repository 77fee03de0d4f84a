// weft fuzz {"seed":22001136,"range":{"global":[66],"local":null,"offset":null},"out_bytes":1664,"typed_bytes":640,"shared_bytes":256,"lent_bytes":36,"n":28,"launches":[{"u":1354435345,"w":11842530903429059135,"twin_is_out":false}],"enqueues":false,"portable":false}
kernel void k22001136(global uint *out, global uint *twin, global void *typed, global uint *shared,
global const uint *in, constant uint *table, local uint *lent, int n, uint u, ulong w) {
  size_t item = (size_t)get_global_id(0);
  int first = add_sat((int)item, -7) * 16 + 130138;
  out[20 + item] += in[first + 2] + 3u * in[first + 4] + 5u * in[first] + 7u * in[first + 5] + 9u * in[first + 1] + 11u * in[first + 3];
}
