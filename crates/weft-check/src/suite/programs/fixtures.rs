//! Program binaries from released versions must load and run for ever.

use super::binaries::load;
use super::{link, stored};
use crate::prelude::*;

tests! {
    Host: format_1_computes, format_1_samples, format_1_enqueues, format_1_links;
    Process: format_1_prints;
}

fn executable(cl: &Cl) -> Program {
    cl.require_weft();
    let program = load(cl, include_bytes!("../../../fixtures/format-1/executable.bin")).unwrap();
    program.build(cl.device, "").unwrap_or_else(|error| panic!("{error}"));
    program
}

fn format_1_computes(cl: &Cl) {
    let program = executable(cl);
    let (mirror, data) = (program.kernel("mirror"), cl.buffer(&Vec::from_iter(0..16)));
    assert_eq!(info!(String, clGetKernelArgInfo(mirror.raw(), 2, CL_KERNEL_ARG_TYPE_NAME)), "Line");
    cl.run(&mirror, 16, &[&data, &Local(32), &[10, 1000]]);
    assert_each(&cl.read(&data), |i| 10 * (i as i32 ^ 7) + [7, 5, 3, 2][i % 4] + 1000);
    for expected in [1113, 1114] {
        cl.run(&program.kernel("count"), 1, &[&data]);
        assert_eq!(cl.read(&data)[0], expected);
    }
}

fn format_1_samples(cl: &Cl) {
    let kernel = executable(cl).kernel("texel");
    let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNSIGNED_INT8 };
    let (flags, mut pixels) = (CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, [1u8, 2, 3, 4, 5, 6, 7, 8]);
    let image = create!(clCreateImage2D(cl.context.raw(), flags, &format, 2, 1, 0, pixels.as_mut_ptr().cast()));
    let out = cl.zeroed::<u32>(4);
    cl.run(&kernel, 1, &[&out, &Mem::own(image)]);
    assert_eq!(cl.read(&out), [5, 6, 7, 8]);
}

fn format_1_enqueues(cl: &Cl) {
    let (program, _queue, out) = (executable(cl), cl.default_device_queue(), cl.zeroed::<i32>(4));
    cl.run(&program.kernel("spawn"), 1, &[&out, &50]);
    assert_eq!(cl.read(&out), [50, 51, 52, 0]);
}

fn format_1_links(cl: &Cl) {
    cl.require_weft();
    let object = load(cl, include_bytes!("../../../fixtures/format-1/object.bin")).unwrap();
    let library = load(cl, include_bytes!("../../../fixtures/format-1/library.bin")).unwrap();
    assert_eq!(stored(cl, &link(cl, &[&object, &library], c"").unwrap()), 42);
}

fn format_1_prints() {
    let cl = open();
    let program = executable(&cl);
    match role() {
        Some(_) => cl.run(&program.kernel("say"), 1, &[&-3]),
        None => assert_eq!(text_of(rerun("printer").output().unwrap().stdout), "fixture -3 -3,1\n"),
    }
}
