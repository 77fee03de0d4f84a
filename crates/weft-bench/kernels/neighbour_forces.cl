// Softened Lennard-Jones forces over neighbour lists of different lengths, shifted to zero at the cut-off.
kernel void run(global float4 *force, global const float4 *position, global const int *neighbours,
                global const int *counts, float cutoff_squared) {
  int i = get_global_id(0), atoms = get_global_size(0);
  float3 own = position[i].xyz, sum = 0;
  for (int k = 0; k < counts[i]; k++) {
    float3 gap = own - position[neighbours[k * atoms + i]].xyz;
    float squared = dot(gap, gap);
    if (squared < cutoff_squared) {
      float inverse = 1 / (squared + 1), sixth = inverse * inverse * inverse;
      sum += gap * (inverse * sixth * (2 * sixth - 1) * (cutoff_squared - squared));
    }
  }
  force[i] = (float4)(sum, 0);
}
