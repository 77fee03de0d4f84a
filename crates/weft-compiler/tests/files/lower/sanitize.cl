// Each access that can go wrong calls a hook, and so does each side of a barrier.
// run: sanitize
// options: -g
// check: Argument(0), is_written: true
// check: Variable { name: "tile", size: 32, space: Local }
// check: granule: 2
// check: call i64 %
// check: store i16
// check: call void %
// check: call void @__weft_barrier()
// check: call void %
// not: weft.hook
// not: @weft.variable
kernel void k(global int *out, int i) {
    local short tile[16];
    struct { int a; } pair = {i};
    tile[i] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    global int *p = i ? out : out + 1;
    while (*p) *p++ = tile[0] + pair.a;
}
