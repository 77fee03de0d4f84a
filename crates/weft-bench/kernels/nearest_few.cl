// The distance from each query to its eighth nearest point. The nearest so far are a heap in a private array.
#define KEPT 8

kernel void run(global float *radii, global const float2 *queries, global const float2 *points, int count) {
  float2 query = queries[get_global_id(0)];
  float heap[KEPT];
  for (int at = 0; at < KEPT; at++)
    heap[at] = INFINITY;
  for (int point = 0; point < count; point++) {
    float2 apart = points[point] - query;
    float square = dot(apart, apart);
    if (square >= heap[0])
      continue;
    int hole = 0;
    for (int child = 1; child < KEPT; child = 2 * hole + 1) {
      child += child + 1 < KEPT && heap[child + 1] > heap[child];
      if (heap[child] <= square)
        break;
      heap[hole] = heap[child];
      hole = child;
    }
    heap[hole] = square;
  }
  radii[get_global_id(0)] = sqrt(heap[0]);
}
