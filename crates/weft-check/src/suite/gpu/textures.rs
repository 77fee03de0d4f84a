//! 3D images that the texture units filter.

use super::require_weft_gpu;
use crate::prelude::*;
use crate::suite::memory::support::{description, format, image, void};

tests! {
    Host: filters_match_those_in_software, every_change_reaches_every_queue, a_kernels_writes_are_seen;
}

const RELAXED: &str = "-cl-fast-relaxed-math";
const FIRST_TEXEL: &str = "kernel void first_texel(global float *out, read_only image3d_t volume) {
    const sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    *out = read_imagef(volume, linear, (float4)0.5f).x;
}";
const EXTENT: [usize; 3] = [7, 5, 3];
const TEXELS: usize = 7 * 5 * 3;

fn empty_volume(cl: &Cl, order: cl_channel_order, data_type: cl_channel_type) -> Mem {
    image::<u8>(cl, format(order, data_type), description(CL_MEM_OBJECT_IMAGE3D, EXTENT), &[])
}

fn samplers(cl: &Cl) -> Vec<Sampler> {
    let clamps = [CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE].map(|mode| [(CL_FALSE, mode), (CL_TRUE, mode)]);
    let repeats = [(CL_TRUE, CL_ADDRESS_REPEAT), (CL_TRUE, CL_ADDRESS_MIRRORED_REPEAT)];
    let linear =
        clamps.into_iter().flatten().chain(repeats).map(|(normalized, mode)| (normalized, mode, CL_FILTER_LINEAR));
    let create = |(normalized, mode, filter)| create!(clCreateSampler(cl.context.raw(), normalized, mode, filter));
    linear.chain([(CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST)]).map(create).map(Sampler::own).collect()
}

fn filters_match_those_in_software(cl: &Cl) {
    require_weft_gpu(cl);
    let source = "kernel void paint(write_only image3d_t volume, global float4 *colours) {
            int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
            write_imagef(volume, at, colours[(at.z * 5 + at.y) * 7 + at.x]);
        }
        kernel void look(global float4 *out, global float4 *at, read_only image3d_t volume, sampler_t sampler) {
            out[get_global_id(0)] = read_imagef(volume, sampler, at[get_global_id(0)]);
        }";
    let programs = ["", RELAXED].map(|options| cl.build(source, options));
    let (paint, looks) = (programs[0].kernel("paint"), programs.each_ref().map(|program| program.kernel("look")));
    let mut rng = Rng::with_seed(1);
    let mut random = |count, low: f32, high: f32| {
        cl.buffer(&(0..count).map(|_| [0; 4].map(|_| low + rng.f32() * (high - low))).collect::<Vec<_>>())
    };
    let (colours, points, out) = (random(TEXELS, -1.0, 1.0), random(2000, -1.5, 3.0), cl.zeroed::<f32>(8000));
    // The last two have no texture.
    for (order, data_type) in [
        (CL_R, CL_FLOAT),
        (CL_A, CL_UNORM_INT8),
        (CL_RG, CL_HALF_FLOAT),
        (CL_RA, CL_SNORM_INT16),
        (CL_RGBA, CL_UNORM_INT16),
        (CL_RGBA, CL_FLOAT),
        (CL_BGRA, CL_SNORM_INT8),
        (CL_LUMINANCE, CL_UNORM_INT8),
        (CL_sRGBA, CL_UNORM_INT8),
        (CL_RGB, CL_UNORM_SHORT_565),
    ] {
        let volume = empty_volume(cl, order, data_type);
        cl.run(&paint, EXTENT, &[&volume, &colours]);
        for (index, sampler) in samplers(cl).iter().enumerate() {
            let [exact, relaxed] = looks.each_ref().map(|look| {
                cl.run(look, 2000, &[&out, &points, &volume, sampler]);
                cl.read(&out)
            });
            // Each of three weights may be off by 1/256, between values that are up to 2 apart.
            let is_close = exact.iter().zip(&relaxed).all(|(exact, relaxed)| (exact - relaxed).abs() < 6.0 / 256.0);
            assert!(is_close, "order {order:#x}, type {data_type:#x}, sampler {index}");
        }
    }
}

fn every_change_reaches_every_queue(cl: &Cl) {
    require_weft_gpu(cl);
    let (kernel, volume) = (cl.build(FIRST_TEXEL, RELAXED).kernel("first_texel"), empty_volume(cl, CL_R, CL_FLOAT));
    let readers = [(); 3].map(|()| (cl.context.queue(cl.device, 0), cl.zeroed::<f32>(1)));
    let (queue, origin, extent) = (cl.queue.raw(), [0_usize; 3], EXTENT);
    let (origin, extent) = (origin.as_ptr(), extent.as_ptr());
    for round in 0..40 {
        let texels = [round as f32; TEXELS];
        let written = Event::of(|event| match round % 2 {
            0 => call!(clEnqueueFillImage(queue, volume.raw(), void(&texels), origin, extent, 0, null(), event)),
            _ => call!(clEnqueueWriteImage(
                queue,
                volume.raw(),
                CL_TRUE,
                origin,
                extent,
                0,
                0,
                void(&texels),
                0,
                null(),
                event
            )),
        });
        let reads = readers.each_ref().map(|(queue, out)| {
            kernel.set_args(&[out, &volume]);
            queue.launch(&kernel, 1, &[&written])
        });
        reads.iter().for_each(Event::wait);
        readers.iter().for_each(|(_, out)| assert_eq!(cl.read(out), [round as f32]));
    }
}

fn a_kernels_writes_are_seen(cl: &Cl) {
    require_weft_gpu(cl);
    let source = format!(
        "{FIRST_TEXEL} kernel void paint(write_only image3d_t volume, float value) {{
            write_imagef(volume, (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0), (float4)value);
        }}"
    );
    let (program, volume, out) = (cl.build(&source, RELAXED), empty_volume(cl, CL_R, CL_FLOAT), cl.zeroed::<f32>(1));
    for value in [3.0_f32, 5.0, 7.0] {
        cl.run(&program.kernel("paint"), EXTENT, &[&volume, &value]);
        cl.run(&program.kernel("first_texel"), 1, &[&out, &volume]);
        assert_eq!(cl.read(&out), [value]);
    }
}
