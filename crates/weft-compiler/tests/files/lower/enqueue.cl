// A block may enqueue itself. Its parent is compiled without it, but knows that it prints.
// options: -cl-std=CL2.0
// run: prepare
// check: name: "k", role: User
// check: blocks: [1], uses: Uses { printf: true, device_enqueue: true
// check: role: Block
// check: kind: Global
// check: kind: Local
// check: blocks: [1]
// run: enqueue
// check: call i32 @__weft_enqueue(...i32 1, ptr addrspace(4)
// not: call i32 @__enqueue_kernel
// run: isolate
// not: __weft_printf
void spawn(int depth) {
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^(local void *scratch) {
        if (depth) spawn(depth - 1); else printf("done");
    }, 4u);
}

kernel void k(int depth) { spawn(depth); }
