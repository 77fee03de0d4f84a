//! Many mappings that are open at once.

use super::support::*;
use crate::prelude::*;

tests! {
    Host: a_buffer_may_have_very_many, rows_of_image_regions_may_interleave;
}

fn unmap(cl: &Cl, mem: &Mem, pointer: *mut c_void) {
    call!(clEnqueueUnmapMemObject(cl.queue.raw(), mem.raw(), pointer, 0, null(), null_mut()));
}

/// So many that walking the open ones at each call would pass the time limit.
fn a_buffer_may_have_very_many(cl: &Cl) {
    cl.require_weft();
    cl.require_cpu();
    const COUNT: usize = 200_000;
    let (queue, buffer) = (cl.queue.raw(), cl.zeroed::<u32>(COUNT));
    let map = |offset, size| {
        try_create!(clEnqueueMapBuffer(queue, buffer.raw(), CL_TRUE, CL_MAP_WRITE, offset, size, 0, null(), null_mut()))
    };
    let pointers: Vec<_> = (0..COUNT).map(|index| map(4 * index, 4).unwrap()).collect();
    assert_eq!(map(4 * 777 + 3, 1), Err(Status(CL_INVALID_OPERATION)));
    for (index, &pointer) in pointers.iter().enumerate() {
        assert_eq!(info!(cl_uint, clGetMemObjectInfo(buffer.raw(), CL_MEM_MAP_COUNT)) as usize, COUNT - index);
        drop(sub_buffer::<u32>(&buffer, 0, 0, 4));
        mapped(pointer, 1)[0] = index as u32;
        unmap(cl, &buffer, pointer);
    }
    assert_each(&cl.read(&buffer), |index| index as u32);
    unmap(cl, &buffer, map(0, 4 * COUNT).unwrap());
}

fn rows_of_image_regions_may_interleave(cl: &Cl) {
    cl.require_weft();
    let shape = description(CL_MEM_OBJECT_IMAGE2D, [64, 8, 1]);
    let (queue, image) = (cl.queue.raw(), image::<u8>(cl, format(CL_RGBA, CL_UNORM_INT8), shape, &[]));
    let map = |origin: [usize; 3], region: [usize; 3]| {
        let (origin, region, mut pitch) = (origin.as_ptr(), region.as_ptr(), 0);
        try_create!(clEnqueueMapImage(
            queue,
            image.raw(),
            CL_TRUE,
            CL_MAP_WRITE,
            origin,
            region,
            &mut pitch,
            null_mut(),
            0,
            null(),
            null_mut()
        ))
    };
    let columns: Vec<_> = (0..64).map(|x| map([x, 0, 0], [1, 8, 1]).unwrap()).collect();
    for (x, pointer) in columns.into_iter().enumerate() {
        assert_eq!(map([x, 5, 0], [1, 2, 1]), Err(Status(CL_INVALID_OPERATION)));
        unmap(cl, &image, pointer);
        unmap(cl, &image, map([0, 5, 0], [x + 1, 2, 1]).unwrap());
    }
}
