//! Every format that a device lists: kernels read it, kernels write it and the host fills it, as the rules say.

use super::support::*;
use crate::prelude::*;

tests! {
    Kernel: every_format_converts, colours_saturate, half_colours_and_depths;
}

#[derive(Clone, Copy, PartialEq)]
enum Number {
    Unorm,
    Snorm,
    Real,
    Signed,
    Unsigned,
}

/// A format, as this test understands it.
struct Layout {
    number: Number,
    /// The first bit and the width of each channel.
    fields: Vec<(u32, u32)>,
    /// For red, green, blue and alpha: the channel's index, or `-` for none.
    sources: &'static [u8; 4],
    srgb: bool,
}

#[allow(non_upper_case_globals)]
fn layout(format: cl_image_format) -> Option<Layout> {
    let sources = match format.image_channel_order {
        CL_R => b"0---",
        CL_A => b"---0",
        CL_RG => b"01--",
        CL_RA => b"0--1",
        CL_RGB => b"012-",
        CL_RGBA | CL_sRGBA => b"0123",
        CL_BGRA | CL_sBGRA => b"2103",
        CL_ARGB => b"1230",
        CL_ABGR => b"3210",
        CL_INTENSITY => b"0000",
        CL_LUMINANCE => b"000-",
        _ => return None,
    };
    let plain = |bits: u32| (0..4).map(|channel| (channel * bits, bits)).collect();
    let (number, fields) = match format.image_channel_data_type {
        CL_UNORM_INT8 => (Number::Unorm, plain(8)),
        CL_UNORM_INT16 => (Number::Unorm, plain(16)),
        CL_SNORM_INT8 => (Number::Snorm, plain(8)),
        CL_SNORM_INT16 => (Number::Snorm, plain(16)),
        CL_HALF_FLOAT => (Number::Real, plain(16)),
        CL_FLOAT => (Number::Real, plain(32)),
        CL_SIGNED_INT8 => (Number::Signed, plain(8)),
        CL_SIGNED_INT16 => (Number::Signed, plain(16)),
        CL_SIGNED_INT32 => (Number::Signed, plain(32)),
        CL_UNSIGNED_INT8 => (Number::Unsigned, plain(8)),
        CL_UNSIGNED_INT16 => (Number::Unsigned, plain(16)),
        CL_UNSIGNED_INT32 => (Number::Unsigned, plain(32)),
        CL_UNORM_SHORT_565 => (Number::Unorm, vec![(11, 5), (5, 6), (0, 5)]),
        CL_UNORM_SHORT_555 => (Number::Unorm, vec![(10, 5), (5, 5), (0, 5)]),
        CL_UNORM_INT_101010 => (Number::Unorm, vec![(20, 10), (10, 10), (0, 10)]),
        CL_UNORM_INT_101010_2 => (Number::Unorm, vec![(22, 10), (12, 10), (2, 10), (0, 2)]),
        CL_UNORM_INT_2_101010_EXT => (Number::Unorm, vec![(30, 2), (20, 10), (10, 10), (0, 10)]),
        _ => return None,
    };
    Some(Layout { number, fields, sources, srgb: matches!(format.image_channel_order, CL_sRGBA | CL_sBGRA) })
}

impl Layout {
    fn decode(&self, texel: &[u8]) -> [f64; 4] {
        let word = texel.iter().rev().fold(0u128, |word, &byte| word << 8 | u128::from(byte));
        std::array::from_fn(|component| {
            let Some(channel) = self.sources[component].checked_sub(b'0') else { return f64::from(component == 3) };
            let (first, bits) = self.fields[usize::from(channel)];
            let unsigned = (word >> first) as u32 & u32::MAX >> (32 - bits);
            let signed = f64::from((unsigned << (32 - bits)) as i32 >> (32 - bits));
            let fraction = f64::from(unsigned) / (2f64.powi(bits as i32) - 1.0);
            match self.number {
                Number::Unorm if !self.srgb || component == 3 => fraction,
                Number::Unorm if fraction <= 0.04045 => fraction / 12.92,
                Number::Unorm => ((fraction + 0.055) / 1.055).powf(2.4),
                Number::Snorm => (signed / (2f64.powi(bits as i32 - 1) - 1.0)).max(-1.0),
                Number::Real if bits == 16 => f16::from_bits(unsigned as u16).into(),
                Number::Real => f32::from_bits(unsigned).into(),
                Number::Signed => signed,
                Number::Unsigned => unsigned.into(),
            }
        })
    }

    /// What the bits that a kernel got stand for.
    fn value(&self, bits: u32) -> f64 {
        match self.number {
            Number::Signed => (bits as i32).into(),
            Number::Unsigned => bits.into(),
            _ => f32::from_bits(bits).into(),
        }
    }

    fn agree(&self, got: [f64; 4], expected: [f64; 4]) -> bool {
        let (tolerance, floor) = match self.number {
            _ if self.srgb => (2e-3, 0.0),
            Number::Unorm | Number::Snorm => (2e-7, 0.0),
            // Denormals may be flushed.
            Number::Real => (0.0, if self.fields[0].1 == 16 { 6.2e-5 } else { 1.2e-38 }),
            _ => (0.0, 0.0),
        };
        got.into_iter().zip(expected).all(|(got, expected)| {
            let flushed = got == 0.0 && expected.abs() < floor;
            got == expected || got.is_nan() && expected.is_nan() || flushed || (got / expected - 1.0).abs() <= tolerance
        })
    }
}

/// Kernels for floats, signed and unsigned integers. Each reads a row of texels, or writes it.
fn accessors(cl: &Cl) -> impl Fn(&Layout, &str) -> Kernel {
    let program = cl.build(
        "#define ACCESS(suffix, type) \\
        kernel void get_##suffix(read_only image2d_t image, global type *colours) { \\
            colours[get_global_id(0)] = read_image##suffix(image, (int2)(get_global_id(0), 0)); } \\
        kernel void put_##suffix(write_only image2d_t image, global type *colours) { \\
            write_image##suffix(image, (int2)(get_global_id(0), 0), colours[get_global_id(0)]); }
        ACCESS(f, float4) ACCESS(i, int4) ACCESS(ui, uint4)",
        "",
    );
    move |layout, verb| match layout.number {
        Number::Signed => program.kernel(&format!("{verb}_i")),
        Number::Unsigned => program.kernel(&format!("{verb}_ui")),
        _ => program.kernel(&format!("{verb}_f")),
    }
}

fn formats(cl: &Cl, flags: cl_mem_flags) -> Vec<cl_image_format> {
    let (mut formats, mut count) = (vec![format(0, 0); 1000], 0);
    call!(clGetSupportedImageFormats(
        cl.context.raw(),
        flags,
        CL_MEM_OBJECT_IMAGE2D,
        1000,
        formats.as_mut_ptr(),
        &mut count
    ));
    formats.truncate(count as usize);
    assert!(formats.len() >= 11, "fewer formats than the specification requires");
    formats
}

fn every_format_converts(cl: &Cl) {
    const WIDTH: usize = 301;
    cl.require("__opencl_c_images");
    let (kernel, bytes) = (accessors(cl), random::<u8>(1, 16 * WIDTH));
    for format in formats(cl, CL_MEM_READ_WRITE) {
        let Some(layout) = layout(format) else { continue };
        let row = |texels: &[u8]| image(cl, format, description(CL_MEM_OBJECT_IMAGE2D, [WIDTH, 1, 1]), texels);
        let (source, written, filled, colours) = (row(&bytes), row(&[]), row(&[]), cl.zeroed::<[u32; 4]>(WIDTH));
        cl.run(&kernel(&layout, "get"), WIDTH, &[&source, &colours]);
        cl.run(&kernel(&layout, "put"), WIDTH, &[&written, &colours]);
        let colours = cl.read(&colours);
        for (x, colour) in colours.iter().enumerate() {
            enqueue!(clEnqueueFillImage(
                cl.queue.raw(),
                filled.raw(),
                void(colour),
                [x, 0, 0].as_ptr(),
                [1; 3].as_ptr()
            ));
        }
        let [source, written, filled] = [source, written, filled].map(|image| {
            let bytes = read_image::<u8>(cl, &image, [0; 4], [WIDTH, 1, 1]);
            bytes.chunks(bytes.len() / WIDTH).map(|texel| layout.decode(texel)).collect::<Vec<_>>()
        });
        for x in 0..WIDTH {
            let read = colours[x].map(|bits| layout.value(bits));
            for (what, got) in [("read", read), ("written", written[x]), ("filled", filled[x])] {
                assert!(layout.agree(got, source[x]), "{format:x?}: {what} {got:?}, not {:?}", source[x]);
            }
        }
    }
}

fn colours_saturate(cl: &Cl) {
    cl.require("__opencl_c_images");
    let (kernel, reals, integers) = (accessors(cl), [f32::NAN, -7.0, f32::INFINITY, 0.25], [-40_000, 200, 70_000, -3]);
    let (reals, integers) = (reals.map(f32::to_bits), integers.map(|value: i32| value as u32));
    for (data_type, colour, expected) in [
        (CL_UNORM_INT8, reals, [0.0, 0.0, 1.0, 64.0 / 255.0]),
        (CL_SNORM_INT16, reals, [0.0, -1.0, 1.0, 8192.0 / 32767.0]),
        (CL_SIGNED_INT8, integers, [-128.0, 127.0, 127.0, -3.0]),
        (CL_UNSIGNED_INT16, integers, [65535.0, 200.0, 65535.0, 65535.0]),
    ] {
        let (format, size) = (format(CL_RGBA, data_type), [2, 1, 1]);
        let (layout, image) =
            (layout(format).unwrap(), image::<u8>(cl, format, description(CL_MEM_OBJECT_IMAGE2D, size), &[]));
        cl.run(&kernel(&layout, "put"), 1, &[&image, &cl.buffer(&colour)]);
        enqueue!(clEnqueueFillImage(cl.queue.raw(), image.raw(), void(&colour), [1, 0, 0].as_ptr(), [1; 3].as_ptr()));
        let bytes = read_image::<u8>(cl, &image, [0; 4], size);
        bytes.chunks(bytes.len() / 2).for_each(|texel| assert_eq!(layout.decode(texel), expected));
    }
}

fn half_colours_and_depths(cl: &Cl) {
    cl.require("cl_khr_fp16 cl_khr_depth_images __opencl_c_read_write_images");
    let kernel = cl.kernel(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void shade(read_write image2d_t colours, read_only image2d_depth_t depths) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imageh(colours, at, read_imageh(colours, at).wzyx * (half)read_imagef(depths, at));
        }",
    );
    let (size, colour, depth) = ([19, 3, 1], |i: usize| i as f32 - 50.0, |i: usize| (i % 5) as f32 / 4.0);
    let shape = || description(CL_MEM_OBJECT_IMAGE2D, size);
    let texels: Vec<_> = (0..4 * 57).map(|i| f16::from_f32(colour(i))).collect();
    let colours = image(cl, format(CL_RGBA, CL_HALF_FLOAT), shape(), &texels);
    let depths = image(cl, format(CL_DEPTH, CL_FLOAT), shape(), &(0..57).map(depth).collect::<Vec<_>>());
    cl.run(&kernel, [19, 3], &[&colours, &depths]);
    assert_each(&read_image::<f16>(cl, &colours, [0; 4], size), |i| f16::from_f32(colour(i ^ 3) * depth(i / 4)));
}
