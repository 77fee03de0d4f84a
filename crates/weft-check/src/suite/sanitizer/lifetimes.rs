//! Use of memory that has been freed.

use super::{build, twins};
use crate::prelude::*;

tests! {
    Process: freed_argument, freed_behind_a_pointer, released_buffer;
}

const FILL: &str = "kernel void k(global int *data) { data[get_global_id(0)] = 1; }";

/// An allocation, freed if `faulty`, and then a further one that might take its place.
fn shared(cl: &Cl, faulty: bool) -> *mut c_void {
    let shared = raw!(clSVMAlloc(cl.context.raw(), 0, 64, 0));
    if faulty {
        raw!(clSVMFree(cl.context.raw(), shared));
    }
    assert!(!raw!(clSVMAlloc(cl.context.raw(), 0, 64, 0)).is_null());
    shared
}

fn freed_argument() {
    twins(&["use after free in kernel k", ":1:", "work-item (0)", "'data', which has been freed"], |cl, faulty| {
        cl.run(&build(cl, FILL, faulty), 16, &[&Svm(shared(cl, faulty))]);
    });
}

fn freed_behind_a_pointer() {
    twins(&["use after free", "reads 4 bytes at offset 12 of a block of global memory"], |cl, faulty| {
        let source = "kernel void k(global ulong *link) { *link = ((global int *)*link)[3]; }";
        cl.run(&build(cl, source, faulty), 1, &[&cl.buffer(&[shared(cl, faulty)])]);
    });
}

fn released_buffer() {
    twins(&["use after free", "'data', which has been freed"], |cl, faulty| {
        let (kernel, mut data) = (build(cl, FILL, faulty), Some(cl.zeroed::<i32>(16)));
        kernel.set_args(&[data.as_ref().unwrap()]);
        data.take_if(|_| faulty);
        let event = cl.queue.launch(&kernel, 16, &[]);
        // A launch keeps its buffers, so this release is proper.
        drop(data);
        event.wait();
    });
}
