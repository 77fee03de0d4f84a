// Only a program that allows it is filtered by the texture units.
// run: gpu-assembly look
// not: tex.3d

// run: gpu-assembly look
// options: -cl-unsafe-math-optimizations
// not: tex.3d

// run: gpu-assembly look
// options: -cl-fast-relaxed-math
// check: tex.3d
kernel void look(global float4 *at, read_only image3d_t volume, sampler_t sampler) {
    *at = read_imagef(volume, sampler, *at);
}
