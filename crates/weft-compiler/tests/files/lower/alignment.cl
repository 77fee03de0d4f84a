// Past the 128 bytes that devices grant, a kernel rounds local memory up itself, and its size has the room.
// run: prepare
// options: -D ALIGN=1024
// check: local_size: 1920,
// run: gpu-llvm
// check: and i64 ..., 896
// run: prepare
// options: -D ALIGN=128
// check: local_size: 128,
// run: isolate
// not: and i64
// check: ret void
kernel void k(global ulong *address) {
    local int words[4] __attribute__((aligned(ALIGN)));
    *address = (ulong)words;
}
