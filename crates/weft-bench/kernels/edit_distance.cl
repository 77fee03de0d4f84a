// Compares one query with many short reads of DNA, keeping a row of the table in private memory.
#define LONGEST 48

kernel void run(global uint *distance, global const uchar *reads, global const uchar *lengths, constant uchar *query,
                int query_length) {
  size_t i = get_global_id(0);
  int row[LONGEST + 1];
  for (int q = 0; q <= query_length; q++)
    row[q] = q;
  for (int r = 0; r < lengths[i]; r++) {
    uchar base = reads[i * LONGEST + r];
    int diagonal = row[0]++;
    for (int q = 1; q <= query_length; q++) {
      int best = min(min(row[q], row[q - 1]) + 1, diagonal + (base != query[q - 1]));
      diagonal = row[q];
      row[q] = best;
    }
  }
  distance[i] = row[query_length];
}
