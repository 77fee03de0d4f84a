//! Addressing, filtering and mipmaps, in kernels.

use super::support::*;
use crate::prelude::*;

tests! {
    Kernel: samplers_address_and_filter, integer_coordinates_clamp_at_the_edges, volumes_are_written_and_measured,
        levels_of_detail_choose_and_blend, wild_coordinates_stay_inside;
}

#[derive(Clone, Copy, Debug)]
struct Mode {
    normalized: bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
}

impl Mode {
    fn all() -> impl Iterator<Item = Self> {
        let clamps = [CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE].map(|mode| [(false, mode), (true, mode)]);
        let pairs = clamps.into_iter().flatten().chain([(true, CL_ADDRESS_REPEAT), (true, CL_ADDRESS_MIRRORED_REPEAT)]);
        pairs.flat_map(|(normalized, addressing)| {
            [CL_FILTER_NEAREST, CL_FILTER_LINEAR].map(|filter| Self { normalized, addressing, filter })
        })
    }

    fn sampler(self, cl: &Cl) -> Sampler {
        Sampler::own(create!(clCreateSampler(cl.context.raw(), self.normalized.into(), self.addressing, self.filter)))
    }

    /// The texels that count along one axis, with their weights. The border, being zero, is left out.
    fn taps(self, at: f32, size: usize) -> Vec<(usize, f32)> {
        let (at, size) = (if self.normalized { at * size as f32 } else { at }, size as i32);
        let (first, weight) = match self.filter {
            CL_FILTER_NEAREST => (at.floor(), 0.0),
            _ => ((at - 0.5).floor(), (at - 0.5).rem_euclid(1.0)),
        };
        let place = |index: i32| match self.addressing {
            CL_ADDRESS_CLAMP => (0..size).contains(&index).then_some(index),
            CL_ADDRESS_CLAMP_TO_EDGE => Some(index.clamp(0, size - 1)),
            CL_ADDRESS_REPEAT => Some(index.rem_euclid(size)),
            _ => Some(index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size))),
        };
        let both = [(first as i32, 1.0 - weight), (first as i32 + 1, weight)];
        both.into_iter().filter_map(|(index, weight)| Some((place(index)? as usize, weight))).collect()
    }
}

fn ramp(count: usize) -> Vec<f32> {
    (0..count).map(|i| (i * i % 97) as f32 + 1.0).collect()
}

fn samplers_address_and_filter(cl: &Cl) {
    cl.require("__opencl_c_images");
    // The type, its name, the coordinates that it takes, its extent, and its spatial dimensions.
    for (image_type, name, lanes, extent, dimensions) in [
        (CL_MEM_OBJECT_IMAGE1D, "1d", "x", [7, 1, 1], 1),
        (CL_MEM_OBJECT_IMAGE1D_ARRAY, "1d_array", "xy", [7, 3, 1], 1),
        (CL_MEM_OBJECT_IMAGE2D, "2d", "xy", [7, 5, 1], 2),
        (CL_MEM_OBJECT_IMAGE2D_ARRAY, "2d_array", "xyzw", [7, 5, 3], 2),
        (CL_MEM_OBJECT_IMAGE3D, "3d", "xyzw", [7, 5, 3], 3),
    ] {
        let kernel = cl.kernel(&format!(
            "kernel void look(global float4 *out, global float4 *at, read_only image{name}_t image, sampler_t sampler) {{
                out[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)].{lanes});
            }}"
        ));
        let texels = ramp(extent.iter().product());
        let image = image(cl, format(CL_R, CL_FLOAT), description(image_type, extent), &texels);
        let mut rng = Rng::with_seed(1);
        for mode in Mode::all() {
            // Odd multiples of 1/64 never fall on the boundary between two texels.
            let reach = if mode.normalized { 70 } else { 260 };
            let points: Vec<_> =
                (0..203).map(|_| [0; 4].map(|_| (2 * rng.i32(-70..reach) + 1) as f32 / 64.0)).collect();
            let out = cl.zeroed::<[f32; 4]>(points.len());
            cl.run(&kernel, points.len(), &[&out, &cl.buffer(&points), &image, &mode.sampler(cl)]);
            for (at, got) in points.iter().zip(cl.read(&out)) {
                let layer = |axis: usize| vec![((at[axis].round() as usize).min(extent[axis] - 1), 1.0)];
                let [xs, ys, zs] = [0, 1, 2]
                    .map(|axis| if axis < dimensions { mode.taps(at[axis], extent[axis]) } else { layer(axis) });
                let sum = |taps: &[(usize, f32)], value: &dyn Fn(usize) -> f32| {
                    taps.iter().map(|&(i, weight)| weight * value(i)).sum()
                };
                let red: f32 = sum(&zs, &|z| sum(&ys, &|y| sum(&xs, &|x| texels[(z * extent[1] + y) * extent[0] + x])));
                let close = got.iter().zip([red, 0.0, 0.0, 1.0]).all(|(got, expected)| (got - expected).abs() < 1e-3);
                assert!(close, "image{name}_t with {mode:x?} at {at:?} gave {got:?}, not {red}");
            }
        }
    }
}

fn integer_coordinates_clamp_at_the_edges(cl: &Cl) {
    cl.require("__opencl_c_images");
    let kernel = cl.kernel(
        "constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        kernel void around(global uint4 *out, read_only image2d_t image) {
            const sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
            int2 at = (int2)(get_global_id(0), get_global_id(1)) - 2;
            out[get_global_linear_id()] = read_imageui(image, edge, at) ^ read_imageui(image, border, at + 1).wzyx;
        }",
    );
    let (texels, out) = (random::<[u32; 4]>(2, 70 * 3), cl.zeroed::<[u32; 4]>(75 * 7));
    let image = image(cl, format(CL_RGBA, CL_UNSIGNED_INT32), description(CL_MEM_OBJECT_IMAGE2D, [70, 3, 1]), &texels);
    cl.run(&kernel, [75, 7], &[&out, &image]);
    assert_each(&cl.read(&out), |i| {
        let (x, y) = (i % 75, i / 75);
        let edge = texels[y.saturating_sub(2).min(2) * 70 + x.saturating_sub(2).min(69)];
        let border = if (1..71).contains(&x) && (1..4).contains(&y) { texels[(y - 1) * 70 + x - 1] } else { [0; 4] };
        std::array::from_fn(|lane| edge[lane] ^ border[3 - lane])
    });
}

fn volumes_are_written_and_measured(cl: &Cl) {
    cl.require("cl_khr_3d_image_writes");
    let kernel = cl.kernel(
        "kernel void number(write_only image3d_t volume, write_only image2d_array_t stack, global int *facts) {
            int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
            write_imagei(volume, at, at);
            write_imagei(stack, at, -at);
            if (any(at != 0)) return;
            vstore4(get_image_dim(volume), 0, facts);
            vstore4((int4)(get_image_height(stack), get_image_array_size(stack), get_image_channel_order(stack),
                           get_image_channel_data_type(stack)), 1, facts);
        }",
    );
    let (extent, facts) = ([21, 4, 3], cl.zeroed::<u32>(8));
    let [volume, stack] = [CL_MEM_OBJECT_IMAGE3D, CL_MEM_OBJECT_IMAGE2D_ARRAY]
        .map(|image_type| image::<u8>(cl, format(CL_RGBA, CL_SIGNED_INT16), description(image_type, extent), &[]));
    cl.run(&kernel, extent, &[&volume, &stack, &facts]);
    for (image, sign) in [(volume, 1), (stack, -1)] {
        let got = read_image::<[i16; 4]>(cl, &image, [0; 4], extent);
        assert_each(&got, |i| [i % 21, i / 21 % 4, i / 84, 0].map(|place| sign * place as i16));
    }
    assert_eq!(cl.read(&facts), [21, 4, 3, 0, 4, 3, CL_RGBA, CL_SIGNED_INT16]);
}

fn levels_of_detail_choose_and_blend(cl: &Cl) {
    cl.require("cl_khr_mipmap_image cl_khr_mipmap_image_writes");
    let program = cl.build(
        "#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable
        #pragma OPENCL EXTENSION cl_khr_mipmap_image_writes : enable
        kernel void paint(write_only image2d_t image) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            for (int level = 0; level < get_image_num_mip_levels(image); level++)
                if (all(at < get_image_dim(image) >> level)) write_imagef(image, at, level, (float4)(10.0f * level));
        }
        kernel void look(global float2 *out, global float *lods, read_only image2d_t image, sampler_t sampler) {
            float lod = lods[get_global_id(0)];
            float2 at = 0.5f, across = (float2)(exp2(lod) / 16, 0);
            out[get_global_id(0)] = (float2)(read_imagef(image, sampler, at, lod).x,
                                             read_imagef(image, sampler, at, across, across.yx).x);
        }",
        cl.newest_standard(),
    );
    let shape = cl_image_desc { num_mip_levels: 4, ..description(CL_MEM_OBJECT_IMAGE2D, [16, 8, 1]) };
    let image = image::<f32>(cl, format(CL_R, CL_FLOAT), shape, &[]);
    cl.run(&program.kernel("paint"), [16, 8], &[&image]);
    let lods = [-1.0, 0.0, 0.25, 0.75, 1.0, 2.25, 3.0, 9.0f32];
    for (filter, least, most) in
        [(CL_FILTER_NEAREST, 0.0, f32::MAX), (CL_FILTER_LINEAR, 0.0, f32::MAX), (CL_FILTER_LINEAR, 0.5f32, 2.5)]
    {
        let (min, max) = (CL_SAMPLER_LOD_MIN, CL_SAMPLER_LOD_MAX);
        let properties =
            [CL_SAMPLER_MIP_FILTER_MODE, filter, min, least.to_bits(), max, most.to_bits(), 0].map(u64::from);
        let sampler = Sampler::own(create!(clCreateSamplerWithProperties(cl.context.raw(), properties.as_ptr())));
        let out = cl.zeroed::<[f32; 2]>(lods.len());
        cl.run(&program.kernel("look"), lods.len(), &[&out, &cl.buffer(&lods), &image, &sampler]);
        for (lod, got) in lods.into_iter().zip(cl.read(&out)) {
            let level = lod.clamp(least, most).min(3.0);
            let expected = 10.0 * if filter == CL_FILTER_LINEAR { level } else { level.round() };
            assert!(got.iter().all(|got| (got - expected).abs() < 1e-3), "level {lod} gave {got:?}, not {expected}");
        }
    }
}

fn wild_coordinates_stay_inside(cl: &Cl) {
    cl.require_weft();
    let kernel = cl.kernel(
        "kernel void stray(global float *at, read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {
            float2 point = at[get_global_id(0)];
            float4 colour = read_imagef(from, sampler, point) + read_imagef(from, sampler, as_int2(point));
            write_imagef(to, as_int2(point), colour + read_imagef(from, as_int2(point)));
        }",
    );
    let texels = ramp(12);
    let [from, to] =
        [0; 2].map(|_| image(cl, format(CL_R, CL_FLOAT), description(CL_MEM_OBJECT_IMAGE2D, [4, 3, 1]), &texels));
    let wild =
        [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 3e9, -3e9, -0.0, -1e-30, f32::from_bits(3), f32::from_bits(!0)];
    for mode in Mode::all().chain([Mode { normalized: false, addressing: CL_ADDRESS_NONE, filter: CL_FILTER_LINEAR }]) {
        cl.run(&kernel, wild.len(), &[&cl.buffer(&wild), &from, &to, &mode.sampler(cl)]);
    }
    assert_same(&read_image::<f32>(cl, &to, [0; 4], [4, 3, 1]), &texels);
}
