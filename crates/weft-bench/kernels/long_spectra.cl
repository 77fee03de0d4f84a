// Turns spectra into decibels. As in programs written for a CPU, each of a few work-items takes a whole spectrum.
kernel void run(global float *levels, global const float *real, global const float *imaginary, int bins) {
  size_t start = get_global_id(0) * bins;
  for (int bin = 0; bin < bins; bin++) {
    float x = real[start + bin], y = imaginary[start + bin];
    levels[start + bin] = 10 * log10(x * x + y * y + 1e-3f);
  }
}
