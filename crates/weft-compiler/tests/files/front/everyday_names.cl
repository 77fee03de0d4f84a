// A macro of -D reaches no built-in header, `asm` may be a name, and the CPU claims none of NVIDIA's built-ins.
// options: -D x=40 -g -s kernel.cl
// run: portable
// check: store i32 42
#if __has_builtin(__nvvm_read_ptx_sreg_tid_x) || __is_target_arch(nvptx64)
#error "this is no GPU"
#endif

__attribute__((overloadable)) int min(int only) { return only; }

kernel void k(global int *out) {
    int asm = x + 2;
    *out = min(asm);
}
