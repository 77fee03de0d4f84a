// One round of Bellman and Ford's method, on a graph in which a few towns have most of the roads.
kernel void run(global uint *improved, global const uint *distances, global const uint *first_roads,
                global const uint2 *roads) {
  size_t town = get_global_id(0);
  uint best = distances[town];
  for (uint at = first_roads[town]; at < first_roads[town + 1]; at++) {
    uint2 road = roads[at];
    best = min(best, distances[road.x] + road.y);
  }
  improved[town] = best;
}
