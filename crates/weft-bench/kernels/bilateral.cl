// Smooths an RGBA photograph while keeping its edges.
kernel void run(global float4 *out, global const float4 *in, int width, int height, int radius) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height)
    return;
  float4 centre = in[y * width + x], sum = 0;
  float total = 0;
  for (int dy = -radius; dy <= radius; dy++)
    for (int dx = -radius; dx <= radius; dx++) {
      float4 other = in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
      float4 gap = other - centre;
      float weight = exp(-0.2f * (dx * dx + dy * dy) - 4 * dot(gap, gap));
      sum += weight * other;
      total += weight;
    }
  out[y * width + x] = sum / total;
}
