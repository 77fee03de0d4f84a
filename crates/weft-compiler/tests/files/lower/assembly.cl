// A statement without instructions leaves only its fences.
// run: isolate
// not: asm
// check: fence syncscope("singlethread")
// not: asm
// run: gpu-assembly
// check: .entry
// not: fence
// not: membar
// check: ret
kernel void k(global float *p, long n, char c) {
    float x = p[0];
    __asm__ volatile("" : "+r"(x), "+r"(n), "+r"(c), "+r"(p), "+m"(p[1]) : : "memory");
    p[n] = x + c;
}
