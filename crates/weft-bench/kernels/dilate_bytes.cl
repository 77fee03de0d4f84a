// The brightest of 5 by 5 pixels of an 8-bit picture. A group loads its tile by flat index, and mirrors the borders.
#define GROUP 16
#define RADIUS 2
#define TILE (GROUP + 2 * RADIUS)

int mirrored(int at, int length) {
  while (at < 0 || at >= length)
    at = at < 0 ? -at : 2 * (length - 1) - at;
  return at;
}

kernel void run(global uchar *dilated, global const uchar *picture, int width, int height) {
  local uchar tile[TILE * TILE];
  int x = get_local_id(0), y = get_local_id(1);
  int left = get_group_id(0) * GROUP - RADIUS, top = get_group_id(1) * GROUP - RADIUS;
  for (int at = y * GROUP + x; at < TILE * TILE; at += GROUP * GROUP)
    tile[at] = picture[mirrored(top + at / TILE, height) * width + mirrored(left + at % TILE, width)];
  barrier(CLK_LOCAL_MEM_FENCE);
  uchar brightest = 0;
  for (int row = 0; row <= 2 * RADIUS; row++)
    for (int column = 0; column <= 2 * RADIUS; column++)
      brightest = max(brightest, tile[(y + row) * TILE + x + column]);
  dilated[get_global_id(1) * width + get_global_id(0)] = brightest;
}
