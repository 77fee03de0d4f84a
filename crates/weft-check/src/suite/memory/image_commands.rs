//! Images of every type, from the host's side.

use super::support::*;
use crate::prelude::*;

tests! {
    Host: commands_move_regions, maps_keep_the_host_pitches, mip_levels_are_separate, images_show_buffers,
        srgb_views_share_texels, requirements_match_creation;
}

const TYPES: [(cl_mem_object_type, [usize; 3]); 5] = [
    (CL_MEM_OBJECT_IMAGE1D, [23, 1, 1]),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, [23, 5, 1]),
    (CL_MEM_OBJECT_IMAGE2D, [23, 9, 1]),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, [23, 9, 5]),
    (CL_MEM_OBJECT_IMAGE3D, [23, 9, 6]),
];

fn words() -> cl_image_format {
    format(CL_R, CL_UNSIGNED_INT32)
}

fn commands_move_regions(cl: &Cl) {
    cl.require("__opencl_c_images");
    let queue = cl.queue.raw();
    for (image_type, extent) in TYPES {
        let mut model = random::<u32>(1, extent.iter().product());
        let [first, second] = [0; 2].map(|_| image(cl, words(), description(image_type, extent), &model));
        let (size, middle) = (extent.map(|size| size.div_ceil(2)), extent.map(|size| size / 3));
        let indices = |origin| box_indices(origin, size, [extent[0], extent[0] * extent[1]]);
        let (zero, at, region) = ([0; 3].as_ptr(), middle.as_ptr(), size.as_ptr());

        let patch = random::<u32>(2, size.iter().product());
        enqueue!(clEnqueueWriteImage(queue, first.raw(), CL_TRUE, at, region, 0, 0, void(&patch)));
        enqueue!(clEnqueueCopyImage(queue, first.raw(), second.raw(), at, zero, region));
        indices([0; 3]).zip(&patch).for_each(|(index, &value)| model[index] = value);
        assert_same(&read_image::<u32>(cl, &second, [0; 4], extent), &model);

        let buffer = cl.zeroed::<u32>(patch.len() + 1);
        enqueue!(clEnqueueCopyImageToBuffer(queue, first.raw(), buffer.raw(), at, region, 4));
        assert_same(&cl.read(&buffer)[1..], &patch);
        enqueue!(clEnqueueCopyBufferToImage(queue, buffer.raw(), second.raw(), 4, at, region));
        indices(middle).zip(&patch).for_each(|(index, &value)| model[index] = value);
        enqueue!(clEnqueueFillImage(queue, second.raw(), void(&[77u32; 4]), zero, [2, size[1], size[2]].as_ptr()));
        indices([0; 3]).filter(|index| index % extent[0] < 2).for_each(|index| model[index] = 77);
        assert_same(&read_image::<u32>(cl, &second, [0; 4], extent), &model);
    }
}

fn maps_keep_the_host_pitches(cl: &Cl) {
    cl.require("__opencl_c_images");
    let (queue, extent, pitches) = (cl.queue.raw(), [5, 4, 3], [8, 48]);
    let mut host = random::<u32>(3, 48 * 3);
    let mut model = host.clone();
    let shape =
        cl_image_desc { image_row_pitch: 32, image_slice_pitch: 192, ..description(CL_MEM_OBJECT_IMAGE3D, extent) };
    let start = void_mut(&mut host);
    let image = Mem::own(create!(clCreateImage(cl.context.raw(), CL_MEM_USE_HOST_PTR, &words(), &shape, start)));
    enqueue!(clEnqueueFillImage(queue, image.raw(), void(&[6u32; 4]), [0, 0, 2].as_ptr(), [5, 4, 1].as_ptr()));
    box_indices([0, 0, 2], [5, 4, 1], pitches).for_each(|index| model[index] = 6);

    let (origin, region, flags, mut row, mut slice) = ([1; 3], [3, 2, 2], CL_MAP_READ | CL_MAP_WRITE, 0, 0);
    let (at, size) = (origin.as_ptr(), region.as_ptr());
    let pointer = create!(clEnqueueMapImage(
        queue,
        image.raw(),
        CL_TRUE,
        flags,
        at,
        size,
        &mut row,
        &mut slice,
        0,
        null(),
        null_mut()
    ));
    assert_eq!((pointer, row, slice), (start.wrapping_byte_add(228), 32, 192));
    for index in box_indices(origin, region, pitches) {
        mapped::<u32>(start, model.len())[index] ^= 1;
        model[index] ^= 1;
    }
    enqueue!(clEnqueueUnmapMemObject(queue, image.raw(), pointer));
    let expected: Vec<_> = box_indices([0; 3], extent, pitches).map(|index| model[index]).collect();
    assert_same(&read_image::<u32>(cl, &image, [0; 4], extent), &expected);
}

fn mip_levels_are_separate(cl: &Cl) {
    cl.require("cl_khr_mipmap_image");
    // For each type: the dimensions that shrink, and where an origin names the level.
    for ((image_type, extent), (shrinking, place)) in TYPES.into_iter().zip([(1, 1), (1, 2), (2, 2), (2, 3), (3, 3)]) {
        let image =
            image::<u32>(cl, words(), cl_image_desc { num_mip_levels: 6, ..description(image_type, extent) }, &[]);
        let level = |level: usize| {
            let origin: [_; 4] = std::array::from_fn(|axis| if axis == place { level } else { 0 });
            let size: [_; 3] =
                std::array::from_fn(|axis| (extent[axis] >> if axis < shrinking { level } else { 0 }).max(1));
            (origin, size, random::<u32>(level as u64, size.iter().product()))
        };
        for (number, (origin, size, texels)) in (0..7).map(level).enumerate() {
            let (code, at) = (if number < 6 { CL_SUCCESS } else { CL_INVALID_MIP_LEVEL }, origin.as_ptr());
            refused!(
                code,
                clEnqueueWriteImage(cl.queue.raw(), image.raw(), CL_TRUE, at, size.as_ptr(), 0, 0, void(&texels))
            );
        }
        for (origin, size, texels) in (0..6).map(level) {
            assert_same(&read_image::<u32>(cl, &image, origin, size), &texels);
        }
    }
}

fn images_show_buffers(cl: &Cl) {
    cl.require("cl_khr_image2d_from_buffer");
    let pitch = 16usize.next_multiple_of(cl.device.info::<cl_uint>(CL_DEVICE_IMAGE_PITCH_ALIGNMENT) as usize);
    let values = random::<u32>(4, 3 * pitch);
    let (buffer, out) = (cl.buffer(&values), cl.zeroed::<u32>(39));
    let over = |image_type, extent, image_row_pitch| {
        let shape = cl_image_desc { image_row_pitch, buffer: buffer.raw(), ..description(image_type, extent) };
        image::<u32>(cl, words(), shape, &[])
    };
    let (line, plane) =
        (over(CL_MEM_OBJECT_IMAGE1D_BUFFER, [39, 1, 1], 0), over(CL_MEM_OBJECT_IMAGE2D, [13, 3, 1], 4 * pitch));
    let kernel = cl.kernel(
        "kernel void both(global uint *out, read_only image1d_buffer_t line, read_only image2d_t plane) {
            int i = get_global_id(0);
            out[i] = read_imageui(line, i).x - read_imageui(plane, (int2)(i % 13, i / 13)).x;
        }",
    );
    cl.run(&kernel, 39, &[&out, &line, &plane]);
    assert_each(&cl.read(&out), |i| values[i].wrapping_sub(values[i / 13 * pitch + i % 13]));
    enqueue!(clEnqueueFillImage(cl.queue.raw(), plane.raw(), void(&[5u32; 4]), [0; 3].as_ptr(), [13, 3, 1].as_ptr()));
    assert_each(&cl.read(&buffer), |i| if i % pitch < 13 { 5 } else { values[i] });
}

fn srgb_views_share_texels(cl: &Cl) {
    cl.require("cl_khr_srgb_image_writes");
    let shape = || description(CL_MEM_OBJECT_IMAGE2D, [2, 2, 1]);
    let linear = image(cl, format(CL_RGBA, CL_UNORM_INT8), shape(), &[0u32; 4]);
    let view =
        image::<u32>(cl, format(CL_sRGBA, CL_UNORM_INT8), cl_image_desc { buffer: linear.raw(), ..shape() }, &[]);
    enqueue!(clEnqueueFillImage(cl.queue.raw(), view.raw(), void(&[0.2f32; 4]), [1, 1, 0].as_ptr(), [1; 3].as_ptr()));
    assert_eq!(read_image::<u8>(cl, &linear, [0, 1, 0, 0], [2, 1, 1]), [0, 0, 0, 0, 124, 124, 124, 51]);
}

fn requirements_match_creation(cl: &Cl) {
    cl.require("cl_ext_image_requirements_info cl_ext_image_from_buffer");
    let (context, query) =
        (cl.context.raw(), extension::<clGetImageRequirementsInfoEXT_t>(cl, c"clGetImageRequirementsInfoEXT"));
    let shape = || description(CL_MEM_OBJECT_IMAGE3D, [64, 4, 3]);
    let size = info!(usize, query(context, null(), 0, &words(), &shape(), CL_IMAGE_REQUIREMENTS_SIZE_EXT));
    let (short, enough) = (cl.zeroed::<u8>(size - 1), cl.buffer(&vec![1u8; size]));
    let over = |buffer: &Mem| cl_image_desc { buffer: buffer.raw(), ..shape() };
    expect_create!(CL_INVALID_IMAGE_SIZE, clCreateImage(context, 0, &words(), &over(&short), null_mut()));
    assert_eq!(read_image::<u8>(cl, &image::<u8>(cl, words(), over(&enough), &[]), [63, 3, 2, 0], [1; 3]), [1; 4]);
    let empty = description(CL_MEM_OBJECT_IMAGE3D, [64, 0, 3]);
    for name in [CL_IMAGE_REQUIREMENTS_SIZE_EXT, CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT] {
        let answer = try_info!(usize, query(context, null(), 0, &words(), &empty, name));
        assert_eq!(answer, Err(Status(CL_INVALID_IMAGE_DESCRIPTOR)));
    }
    let depth = info!(cl_uint, query(context, null(), 0, null(), null(), CL_IMAGE_REQUIREMENTS_MAX_DEPTH_EXT));
    assert!((3..=cl.device.info(CL_DEVICE_IMAGE3D_MAX_DEPTH)).contains(&(depth as usize)));
}
