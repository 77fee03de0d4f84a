// The assignment step of k-means, on 8-bit pixels.
kernel void run(global uint *nearest, global const uchar4 *pixels, constant uchar4 *palette, int colours, int count) {
  int i = get_global_id(0);
  if (i >= count)
    return;
  int4 pixel = convert_int4(pixels[i]);
  int best = 0, least = INT_MAX;
  for (int c = 0; c < colours; c++) {
    int4 gap = pixel - convert_int4(palette[c]);
    int distance = gap.x * gap.x + gap.y * gap.y + gap.z * gap.z;
    if (distance < least) {
      least = distance;
      best = c;
    }
  }
  nearest[i] = best;
}
