// Casts a ray for each pixel through balls of fog.
typedef struct {
  float x, y, z, radius;
} Ball;

kernel void run(global float *light, global const Ball *balls, int count) {
  float2 size = (float2)(get_global_size(0), get_global_size(1));
  float3 ray = normalize((float3)((float2)(get_global_id(0), get_global_id(1)) / size - 0.5f, 1));
  float passed = 1;
  for (int i = 0; i < count; i++) {
    Ball ball = balls[i];
    float3 miss = cross((float3)(ball.x, ball.y, ball.z), ray);
    float inside = ball.radius * ball.radius - dot(miss, miss);
    if (inside <= 0)
      continue;
    passed *= exp(-20 * inside * sqrt(inside));
  }
  light[get_global_id(1) * get_global_size(0) + get_global_id(0)] = passed;
}
