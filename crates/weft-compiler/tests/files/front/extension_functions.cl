// Clang's tables lack this function.
// run: portable
// check: call ...@_Z23intel_sub_group_shuffleij(
// run: portable
// options: -cl-std=CL3.0
// check: call ...@_Z23intel_sub_group_shuffleij(
kernel void k(global int *p) { *p = intel_sub_group_shuffle(*p, 0u); }
