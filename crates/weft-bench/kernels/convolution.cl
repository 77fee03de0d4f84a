// A 3x3 layer of a convolutional network, with zero padding and ReLU.
kernel void run(global float *out, global const float *in, global const float *weights, int side, int channels) {
  int x = get_global_id(0), y = get_global_id(1), filter = get_global_id(2);
  float sum = 0;
  for (int c = 0; c < channels; c++)
    for (int dy = -1; dy <= 1; dy++)
      for (int dx = -1; dx <= 1; dx++) {
        bool inside = x + dx >= 0 && x + dx < side && y + dy >= 0 && y + dy < side;
        float value = inside ? in[(c * side + y + dy) * side + x + dx] : 0;
        sum += value * weights[(filter * channels + c) * 9 + (dy + 1) * 3 + dx + 1];
      }
  out[(filter * side + y) * side + x] = fmax(sum, 0.f);
}
