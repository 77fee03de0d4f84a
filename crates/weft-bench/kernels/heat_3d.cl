// One step of a seven-point stencil in doubles, with fixed faces.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void run(global double *next, global const double *now, int nx, int ny, int nz) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  int at = (z * ny + y) * nx + x;
  if (x == 0 || y == 0 || z == 0 || x == nx - 1 || y == ny - 1 || z == nz - 1) {
    next[at] = now[at];
    return;
  }
  double around = now[at - 1] + now[at + 1] + now[at - nx] + now[at + nx] + now[at - nx * ny] + now[at + nx * ny];
  next[at] = 0.4 * now[at] + 0.1 * around;
}
