// run: isolate one_member
// not: store <4 x i32>
// check: and i32 ..., 3
// check: store i32 7, ptr addrspace(1)
kernel void one_member(global int4 *v, int at) { (*v)[at] = 7; }

// run: isolate swizzle
// check: store i32 ..., align 16
// check: store i32 ..., align 8
// not: store
kernel void swizzle(global int4 *v, int2 pair) { v->zx = pair; }

// The source wrote the whole vector, and `other` may be one of its members.
// run: isolate whole
// check: store <4 x i32>
kernel void whole(global int4 *v, global int *other) {
    int4 copy = *v;
    *other = 1;
    copy.x = 2;
    *v = copy;
}
