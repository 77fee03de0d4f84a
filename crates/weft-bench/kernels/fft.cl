// Stockham transforms of 256 complex points, one for each work-group.
#define POINTS 256

kernel void run(global float2 *spectrum, global const float2 *signal) {
  local float2 data[POINTS];
  int lane = get_local_id(0), first = get_group_id(0) * POINTS;
  float2 a = signal[first + lane], b = signal[first + lane + POINTS / 2];
  for (int span = 1; span < POINTS; span *= 2) {
    int k = lane & (span - 1), to = 2 * lane - k;
    float cosine, sine = sincos(-M_PI_F * k / span, &cosine);
    b = (float2)(b.x * cosine - b.y * sine, b.x * sine + b.y * cosine);
    data[to] = a + b;
    data[to + span] = a - b;
    barrier(CLK_LOCAL_MEM_FENCE);
    a = data[lane];
    b = data[lane + POINTS / 2];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  spectrum[first + lane] = a;
  spectrum[first + lane + POINTS / 2] = b;
}
