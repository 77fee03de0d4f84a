// run: isolate
// variant: {"disjoint_buffers": true, "constants": [[1, [0, 0, 128, 63]], [2, [1, 255]], [3, [7, 0, 0, 0]], [4, [0, 1, 0, 0, 0, 0, 0, 0]]]}
// check: constant [4 x i8] c"\07\00\00\00"
// check: @weft.kernel.0(ptr addrspace(1) noalias
// check: getelementptr i8, ptr addrspace(3) ...i64 256
// check: fadd float 1.000000e+00, %
typedef struct {
    int a;
} Box;

kernel void k(global float *p, float f, char2 v, Box box, local int *l) { *p = f + v.y + box.a + *l; }
