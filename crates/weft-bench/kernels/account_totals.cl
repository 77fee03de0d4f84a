// Adds each payment to its account. OpenCL C 1.2 has no atomic sum of floats, so it retries a compare-exchange.
kernel void run(volatile global int *totals, global const uint *accounts, global const float *amounts) {
  volatile global int *total = totals + accounts[get_global_id(0)];
  int before, found = *total;
  do {
    before = found;
    found = atomic_cmpxchg(total, before, as_int(as_float(before) + amounts[get_global_id(0)]));
  } while (found != before);
}
