// Read before every program.

// Some drivers need no pragma for arithmetic on `half`, so programs leave it out.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

// Clang parses for NVIDIA's triple whatever the device, which a program for the CPU must not find out.
#ifndef __WEFT_GPU__
#undef __is_target_arch
#undef __is_target_vendor
#undef __is_target_os
#define __is_target_arch(name) 0
#define __is_target_vendor(name) 0
#define __is_target_os(name) 0
#endif
