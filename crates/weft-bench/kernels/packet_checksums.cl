// The CRC-32 of each packet, a byte at a time through a table.
kernel void run(global uint *checksums, global const uchar *packets, constant uint *table, int length) {
  global const uchar *packet = packets + get_global_id(0) * length;
  uint remainder = ~0u;
  for (int at = 0; at < length; at++)
    remainder = table[(remainder ^ packet[at]) & 0xff] ^ remainder >> 8;
  checksums[get_global_id(0)] = ~remainder;
}
