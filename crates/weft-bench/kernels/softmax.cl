// Normalises each row with one work-group, in two reductions.
#define GROUP 64

float reduce(local float *partial, float value, bool by_max) {
  int lane = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  partial[lane] = value;
  for (int reach = GROUP / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach)
      partial[lane] = by_max ? fmax(partial[lane], partial[lane + reach]) : partial[lane] + partial[lane + reach];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return partial[0];
}

kernel void run(global float *out, global const float *in, int columns) {
  local float partial[GROUP];
  in += get_group_id(0) * columns;
  out += get_group_id(0) * columns;
  float largest = -INFINITY, sum = 0;
  for (int i = get_local_id(0); i < columns; i += GROUP)
    largest = fmax(largest, in[i]);
  largest = reduce(partial, largest, true);
  for (int i = get_local_id(0); i < columns; i += GROUP)
    sum += out[i] = exp(in[i] - largest);
  sum = reduce(partial, sum, false);
  for (int i = get_local_id(0); i < columns; i += GROUP)
    out[i] /= sum;
}
