// Filters eight channels of sound at once, in code that is blocked by hand: a work-item keeps six vectors of sums.
#define BLOCK 6

kernel void run(global float8 *filtered, global const float8 *frames, global const float8 *weights, int taps) {
  size_t first = get_global_id(0) * BLOCK;
  float8 sums[BLOCK] = {0};
  for (int tap = 0; tap < taps; tap++) {
    float8 weight = weights[tap];
    for (int frame = 0; frame < BLOCK; frame++)
      sums[frame] += weight * frames[first + frame + tap];
  }
  for (int frame = 0; frame < BLOCK; frame++)
    filtered[first + frame] = sums[frame];
}
