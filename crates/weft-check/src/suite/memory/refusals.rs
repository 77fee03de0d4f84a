//! Bad calls get the specified code, and change nothing.

use super::support::*;
use crate::prelude::*;

tests! {
    Host: bad_buffers, bad_buffer_commands, forbidden_host_access, bad_mappings, bad_images, bad_image_commands,
        bad_samplers, more_buffers_than_memory;
}

fn bad_buffers(cl: &Cl) {
    let (context, host) = (cl.context.raw(), [0u8; 16]);
    for flags in [CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY, 1 << 50] {
        expect_create!(CL_INVALID_VALUE, clCreateBuffer(context, flags, 16, null_mut()));
    }
    expect_create!(
        CL_INVALID_VALUE,
        clCreateBuffer(context, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 16, void(&host))
    );
    expect_create!(CL_INVALID_HOST_PTR, clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 16, null_mut()));
    expect_create!(CL_INVALID_HOST_PTR, clCreateBuffer(context, 0, 16, void(&host)));
    expect_create!(CL_INVALID_BUFFER_SIZE, clCreateBuffer(context, 0, 0, null_mut()));
    expect_create!(CL_INVALID_BUFFER_SIZE, clCreateBuffer(context, 0, usize::MAX, null_mut()));

    let parent = Mem::own(create!(clCreateBuffer(context, CL_MEM_READ_ONLY, 4096, null_mut())));
    let part = sub_buffer::<u8>(&parent, 0, 0, 16);
    for (code, mem, flags, region) in [
        (CL_INVALID_VALUE, &parent, CL_MEM_READ_WRITE, [0usize, 16]),
        (CL_INVALID_VALUE, &parent, CL_MEM_ALLOC_HOST_PTR, [0, 16]),
        (CL_INVALID_VALUE, &parent, 0, [0, 4097]),
        (CL_INVALID_BUFFER_SIZE, &parent, 0, [0, 0]),
        (CL_MISALIGNED_SUB_BUFFER_OFFSET, &parent, 0, [1, 16]),
        (CL_INVALID_MEM_OBJECT, &part, 0, [0, 8]),
    ] {
        expect_create!(code, clCreateSubBuffer(mem.raw(), flags, CL_BUFFER_CREATE_TYPE_REGION, void(&region)));
    }
}

/// Nothing touches the buffers, so they take no real memory.
fn more_buffers_than_memory(cl: &Cl) {
    cl.require_weft();
    cl.require_cpu();
    let size = cl.device.info::<u64>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) as usize;
    let create = || try_create!(clCreateBuffer(cl.context.raw(), 0, size, null_mut())).map(Mem::own);
    let mut buffers: Vec<_> = std::iter::from_fn(|| create().ok()).take(10_000).collect();
    assert_eq!(create().err(), Some(Status(CL_MEM_OBJECT_ALLOCATION_FAILURE)));
    assert!(buffers.len() >= 2, "the device's memory holds two of the largest buffers");
    buffers.pop();
    create().expect("a buffer in the place of the one released");
}

fn bad_buffer_commands(cl: &Cl) {
    let values = random::<u8>(1, 256);
    let (buffer, foreign, host) = (cl.buffer(&values), Cl::new(cl.device).zeroed::<u8>(256), [0u8; 512]);
    let (queue, raw, from) = (cl.queue.raw(), buffer.raw(), void(&host));
    refused!(CL_INVALID_VALUE, clEnqueueWriteBuffer(queue, raw, CL_TRUE, 1, 256, from));
    refused!(CL_INVALID_VALUE, clEnqueueWriteBuffer(queue, raw, CL_TRUE, 0, 256, null()));
    refused!(CL_INVALID_CONTEXT, clEnqueueCopyBuffer(queue, foreign.raw(), raw, 0, 0, 16));
    refused!(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(queue, raw, raw, 0, 15, 16));
    for (pattern, offset, size) in [(0, 0, 16), (3, 0, 12), (256, 0, 256), (4, 2, 16), (4, 0, 18), (4, 4, 256)] {
        refused!(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, raw, from, pattern, offset, size));
    }
    let mut rectangles =
        vec![([0; 3], [0, 1, 1], [0, 0]), ([0; 3], [8, 2, 1], [4, 0]), ([0, 31, 0], [8, 2, 1], [8, 0])];
    if cl.platform.is_weft() {
        // Sums that wrap around would crash some drivers.
        refused!(CL_INVALID_VALUE, clEnqueueWriteBuffer(queue, raw, CL_TRUE, usize::MAX, 2, from));
        rectangles.extend([([0, 1 << 61, 0], [8, 1, 1], [8, 0]), ([0; 3], [8, 2, 2], [8, 20])]);
    }
    for (origin, region, [row, slice]) in rectangles {
        let (origin, zero, region) = (origin.as_ptr(), [0; 3].as_ptr(), region.as_ptr());
        refused!(
            CL_INVALID_VALUE,
            clEnqueueWriteBufferRect(queue, raw, CL_TRUE, origin, zero, region, row, slice, 0, 0, from)
        );
    }
    assert_same(&cl.read(&buffer), &values);
}

fn forbidden_host_access(cl: &Cl) {
    let (queue, mut host) = (cl.queue.raw(), [0u8; 16]);
    let code = |allowed| if allowed { CL_SUCCESS } else { CL_INVALID_OPERATION };
    for flags in [CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_NO_ACCESS] {
        let parent = Mem::own(create!(clCreateBuffer(cl.context.raw(), flags, 16, null_mut())));
        for raw in [parent.raw(), sub_buffer::<u8>(&parent, 0, 0, 16).raw()] {
            let host = void_mut(&mut host);
            refused!(code(flags == CL_MEM_HOST_READ_ONLY), clEnqueueReadBuffer(queue, raw, CL_TRUE, 0, 16, host));
            refused!(code(flags == CL_MEM_HOST_WRITE_ONLY), clEnqueueWriteBuffer(queue, raw, CL_TRUE, 0, 16, host));
        }
    }
}

fn bad_mappings(cl: &Cl) {
    let (queue, buffer) = (cl.queue.raw(), cl.zeroed::<u8>(64));
    let map = |flags, offset, size, wait: &[cl_event]| {
        let list = if wait.is_empty() { null() } else { wait.as_ptr() };
        try_create!(clEnqueueMapBuffer(
            queue,
            buffer.raw(),
            CL_TRUE,
            flags,
            offset,
            size,
            wait.len() as _,
            list,
            null_mut()
        ))
    };
    assert_eq!(map(CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, 0, 8, &[]), Err(Status(CL_INVALID_VALUE)));
    assert_eq!(map(CL_MAP_READ, 60, 8, &[]), Err(Status(CL_INVALID_VALUE)));
    let pointer = map(CL_MAP_WRITE, 8, 8, &[]).unwrap();
    assert_eq!(map(CL_MAP_WRITE, 15, 8, &[]), Err(Status(CL_INVALID_OPERATION)));
    refused!(CL_INVALID_VALUE, clEnqueueUnmapMemObject(queue, buffer.raw(), pointer.wrapping_byte_add(1)));
    enqueue!(clEnqueueUnmapMemObject(queue, buffer.raw(), pointer)).wait();

    let failed = cl.context.user_event();
    failed.set(-1);
    assert_eq!(map(CL_MAP_WRITE, 0, 8, &[failed.raw()]), Err(Status(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)));
    assert_eq!(info!(cl_uint, clGetMemObjectInfo(buffer.raw(), CL_MEM_MAP_COUNT)), 0);
}

fn bad_images(cl: &Cl) {
    cl.require("__opencl_c_images");
    let (context, rgba, host) = (cl.context.raw(), format(CL_RGBA, CL_UNORM_INT8), [0u32; 64]);
    let plain = || description(CL_MEM_OBJECT_IMAGE2D, [4, 4, 1]);
    for (code, format, description) in [
        (CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, format(CL_RGBA, CL_UNORM_SHORT_565), plain()),
        (CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, format(0, CL_FLOAT), plain()),
        (CL_INVALID_IMAGE_SIZE, rgba, cl_image_desc { image_width: 1 << 40, ..plain() }),
        (CL_INVALID_IMAGE_DESCRIPTOR, rgba, cl_image_desc { image_type: CL_MEM_OBJECT_BUFFER, ..plain() }),
        (CL_INVALID_IMAGE_DESCRIPTOR, rgba, cl_image_desc { image_row_pitch: 12, ..plain() }),
        (CL_INVALID_IMAGE_DESCRIPTOR, rgba, cl_image_desc { num_mip_levels: 2, ..plain() }),
        (CL_INVALID_IMAGE_DESCRIPTOR, rgba, cl_image_desc { num_samples: 2, ..plain() }),
    ] {
        expect_create!(code, clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &description, void(&host)));
    }
    expect_create!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage(context, 0, null(), &plain(), null_mut()));
    expect_create!(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage(context, 0, &rgba, null(), null_mut()));
}

fn bad_image_commands(cl: &Cl) {
    cl.require("__opencl_c_images");
    let (queue, texels) = (cl.queue.raw(), random::<u32>(2, 16));
    let square =
        |data_type| image(cl, format(CL_RGBA, data_type), description(CL_MEM_OBJECT_IMAGE2D, [4, 4, 1]), &texels);
    let (image, other, buffer) = (square(CL_UNORM_INT8), square(CL_SIGNED_INT8), cl.zeroed::<u8>(63));
    let (raw, zero, all) = (image.raw(), [0; 3].as_ptr(), [4, 4, 1].as_ptr());
    for (origin, region) in [([1, 0, 0], [4, 1, 1]), ([0, 0, 1], [1, 1, 1]), ([0; 3], [1, 1, 2]), ([0; 3], [0, 1, 1])] {
        refused!(CL_INVALID_VALUE, clEnqueueFillImage(queue, raw, void(&[0f32; 4]), origin.as_ptr(), region.as_ptr()));
    }
    refused!(CL_IMAGE_FORMAT_MISMATCH, clEnqueueCopyImage(queue, other.raw(), raw, zero, zero, all));
    refused!(CL_MEM_COPY_OVERLAP, clEnqueueCopyImage(queue, raw, raw, zero, [1, 1, 0].as_ptr(), [2, 2, 1].as_ptr()));
    refused!(CL_INVALID_VALUE, clEnqueueCopyBufferToImage(queue, buffer.raw(), raw, 0, zero, all));
    refused!(CL_INVALID_MEM_OBJECT, clEnqueueCopyBuffer(queue, buffer.raw(), raw, 0, 0, 4));
    assert_same(&read_image::<u32>(cl, &image, [0; 4], [4, 4, 1]), &texels);
}

fn bad_samplers(cl: &Cl) {
    cl.require("__opencl_c_images");
    let (context, filter) = (cl.context.raw(), CL_SAMPLER_FILTER_MODE.into());
    expect_create!(CL_INVALID_VALUE, clCreateSampler(context, CL_TRUE, CL_FILTER_LINEAR, CL_FILTER_LINEAR));
    let linear = CL_FILTER_LINEAR.into();
    for properties in [[filter, 1, 0, 0, 0], [1, 1, 0, 0, 0], [filter, linear, filter, linear, 0]] {
        expect_create!(CL_INVALID_VALUE, clCreateSamplerWithProperties(context, properties.as_ptr()));
    }
}
