// Solves Kepler's equation for each body by Newton's method, in functions that stay calls.
typedef struct {
  float miss, slope;
} residual;

__attribute__((noinline)) residual kepler(float anomaly, float mean_anomaly, float eccentricity) {
  return (residual){anomaly - eccentricity * sin(anomaly) - mean_anomaly, 1 - eccentricity * cos(anomaly)};
}

__attribute__((noinline)) void improve(float *anomaly, float mean_anomaly, float eccentricity) {
  residual at = kepler(*anomaly, mean_anomaly, eccentricity);
  *anomaly -= at.miss / at.slope;
}

kernel void run(global float *anomalies, global const float *mean_anomalies, global const float *eccentricities,
                int steps) {
  size_t body = get_global_id(0);
  float anomaly = mean_anomalies[body];
  for (int step = 0; step < steps; step++)
    improve(&anomaly, mean_anomalies[body], eccentricities[body]);
  anomalies[body] = anomaly;
}
