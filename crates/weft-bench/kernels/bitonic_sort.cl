// Sorts each run of twice the group's size in local memory.
kernel void run(global uint *sorted, global const uint *keys, local uint *tile) {
  uint lane = get_local_id(0), size = get_local_size(0), first = get_group_id(0) * size * 2;
  tile[lane] = keys[first + lane];
  tile[lane + size] = keys[first + lane + size];
  for (uint length = 1; length <= size; length *= 2)
    for (uint reach = length; reach > 0; reach /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      uint low = 2 * lane - (lane & (reach - 1));
      uint a = tile[low], b = tile[low + reach];
      if ((a > b) == ((lane & length) == 0)) {
        tile[low] = b;
        tile[low + reach] = a;
      }
    }
  barrier(CLK_LOCAL_MEM_FENCE);
  sorted[first + lane] = tile[lane];
  sorted[first + lane + size] = tile[lane + size];
}
