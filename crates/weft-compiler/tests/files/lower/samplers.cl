// run: samplers
// check: read_imagef...inttoptr (i64 36 to ptr addrspace(2))
constant sampler_t sampler = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP;

kernel void k(read_only image2d_t image, global float4 *p) { *p = read_imagef(image, sampler, (float2)0); }
