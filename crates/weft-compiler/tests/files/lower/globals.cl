// options: -cl-std=CL2.0
// run: prepare
// check: size: 4032, align: 8
// check: initial: [1, 0, 2, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 128, 63, 0, 0, 0, 0, 16, 0, 0, 0, 0, 0, 0, 0]
// check: relocations: [8, 24]
// run: globals
// not: @pair
// check: @table = addrspace(2) constant
// not: @zeros
// check: call ...@__weft_globals()
global int zeros[1000];
global short pair[2] = {1, 2};
global short *global second = &pair[1];
extern constant float one;
constant float *global to_constant = &one;
constant float one = 1;
constant int table[2] = {3, 4};

kernel void k(global int *p) { *p = zeros[5] + *second + table[*p] + *to_constant; }
