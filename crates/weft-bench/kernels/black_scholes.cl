// Prices European call options.
float normal_cdf(float x) { return 0.5f + 0.5f * erf(x * M_SQRT1_2_F); }

kernel void run(global float *call, global const float *spot, global const float *strike, global const float *years,
                float rate, float volatility) {
  int i = get_global_id(0);
  float spread = volatility * sqrt(years[i]);
  float d = (log(spot[i] / strike[i]) + rate * years[i]) / spread + 0.5f * spread;
  call[i] = spot[i] * normal_cdf(d) - strike[i] * exp(-rate * years[i]) * normal_cdf(d - spread);
}
