// run: prepare
// options: -D UNDEFINED
// fails: in 'k': the function 'helper' is never defined
// check: the variable 'table' is used but never defined
// run: prepare
// options: -D RECURSIVE
// fails: 'helper' is recursive
// run: prepare
// options: -D ASSEMBLY
// fails: inline assembly is PTX
// run: prepare-gpu
// check: name: "k"
// run: prepare
// options: -D SUB_GROUP
// check: warning: the kernel 'k' cannot be launched: it requires sub-groups of 3
int helper(int x);

#ifdef UNDEFINED
extern constant int table[];
kernel void k(global int *p) { *p = helper(table[1]); }
#elif RECURSIVE
int helper(int x) { return x ? helper(x - 1) + helper(x / 2) : 1; }
kernel void k(global int *p) { *p = helper(*p); }
#elif ASSEMBLY
kernel void k(global int *p) { asm volatile("mov.u32 %0, %%laneid;" : "=r"(*p)); }
#elif SUB_GROUP
kernel __attribute__((intel_reqd_sub_group_size(3))) void k(void) {}
#endif
