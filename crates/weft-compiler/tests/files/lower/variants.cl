// run: isolate
// variant: {"constants": [[1, [0, 0, 128, 63]], [2, [1, 255]], [3, [7, 0, 0, 0]], [4, [0, 1, 0, 0, 0, 0, 0, 0]]]}
// check: constant [4 x i8] c"\07\00\00\00"
// check: getelementptr i8, ptr addrspace(3) ...i64 256
// The integer vector is built in, and the float is not.
// check: fadd float %1, 
typedef struct {
    int a;
} Box;

kernel void k(global float *p, float f, char2 v, Box box, local int *l) { *p = f + v.y + box.a + *l; }
