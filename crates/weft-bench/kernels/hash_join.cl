// Looks keys up in an open-addressed table of a database join. Zero marks an empty place.
kernel void run(global uint *rows, global const uint *keys, global const uint2 *table, uint mask) {
  size_t i = get_global_id(0);
  uint key = keys[i], row = UINT_MAX;
  for (uint at = key * 2654435761u >> 8 & mask; table[at].x != 0; at = (at + 1) & mask)
    if (table[at].x == key) {
      row = table[at].y;
      break;
    }
  rows[i] = row;
}
