// A hot variant divides three times with one reciprocal and one branch.
// run: gpu-assembly scale
// variant: {"local_memory": 0}
// check: rcp.approx
// not: rcp.approx
// check: bra
// check: div.rn.f32

// A first launch is spared the longer code.
// run: gpu-assembly scale
// not: rcp.approx
kernel void scale(global float3 *points, global const float *lengths) {
    points[get_global_id(0)] /= lengths[get_global_id(0)];
}

// A division that needs the one before it stays as it is.
// run: gpu-assembly chain
// variant: {"local_memory": 0}
// not: rcp.approx
kernel void chain(global float *x) {
    x[0] = x[1] / (x[2] / x[3] + 1);
}
