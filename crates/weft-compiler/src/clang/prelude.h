// Read before every program.

// Some drivers need no pragma for arithmetic on `half`, so programs leave it out.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
