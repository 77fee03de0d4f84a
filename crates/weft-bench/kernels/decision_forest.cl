// Sums the votes of unbalanced decision trees. A node's children are neighbours, and a leaf has none.
#define FEATURES 16

kernel void run(global float *scores, global const float *samples, global const uint *children,
                global const uchar *features, global const float *values, int trees) {
  global const float *sample = samples + get_global_id(0) * FEATURES;
  float score = 0;
  for (int root = 0; root < trees; root++) {
    uint node = root;
    while (children[node] != 0)
      node = children[node] + (sample[features[node]] > values[node]);
    score += values[node];
  }
  scores[get_global_id(0)] = score;
}
