// Streams and collides a D2Q9 fluid on a periodic grid, with one plane for each direction.
constant int DX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
constant int DY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constant float WEIGHT[9] = {4 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 36.f, 1 / 36.f, 1 / 36.f, 1 / 36.f};

kernel void run(global float *next, global const float *now, int width, int height, float omega) {
  int x = get_global_id(0), y = get_global_id(1), cells = width * height;
  float f[9], density = 0;
  float2 flow = 0;
  for (int d = 0; d < 9; d++) {
    f[d] = now[d * cells + (y + height - DY[d]) % height * width + (x + width - DX[d]) % width];
    density += f[d];
    flow += f[d] * (float2)(DX[d], DY[d]);
  }
  flow /= density;
  for (int d = 0; d < 9; d++) {
    float along = 3 * dot(flow, (float2)(DX[d], DY[d]));
    float rest = WEIGHT[d] * density * (1 + along + 0.5f * along * along - 1.5f * dot(flow, flow));
    next[d * cells + y * width + x] = mix(f[d], rest, omega);
  }
}
