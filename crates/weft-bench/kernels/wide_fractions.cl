// Brings fractions of 64-bit integers to their lowest terms by Euclid's method, and gives a digest of each.
kernel void run(global uint *digests, global const ulong2 *fractions) {
  ulong2 fraction = fractions[get_global_id(0)];
  ulong divisor = fraction.x;
  for (ulong rest = fraction.y; rest != 0;) {
    ulong next = divisor % rest;
    divisor = rest;
    rest = next;
  }
  digests[get_global_id(0)] = (uint)(fraction.x / divisor ^ fraction.y / divisor);
}
