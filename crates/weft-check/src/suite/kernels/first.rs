//! The least that a device must do.

use crate::prelude::*;

tests! {
    Host: refuses_a_missing_argument;
    Kernel: adds_vectors, reverses_each_group;
    Process: runs_in_a_second_process;
}

const ADD: &str = "kernel void add(global uint *sum, global const uint *a, uint b) {
    size_t i = get_global_id(0);
    sum[i] = a[i] + b;
}";

fn adds_vectors(cl: &Cl) {
    let a = random::<u32>(1, 1001);
    let sum = cl.zeroed::<u32>(a.len());
    cl.run(&cl.kernel(ADD), a.len(), &[&sum, &cl.buffer(&a), &7u32]);
    assert_each(&cl.read(&sum), |i| a[i].wrapping_add(7));
}

fn reverses_each_group(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void reverse(global int *data, local int *tile) {
            tile[get_local_id(0)] = data[get_global_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            data[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
        }",
    );
    let values = random::<i32>(2, 5 * 37);
    let data = cl.buffer(&values);
    cl.run(&kernel, Range::new([values.len()]).local([37]), &[&data, &Local(37 * 4)]);
    assert_each(&cl.read(&data), |i| values[i / 37 * 37 + 36 - i % 37]);
}

fn refuses_a_missing_argument(cl: &Cl) {
    let kernel = cl.kernel(ADD);
    assert_eq!(info!(cl_uint, clGetKernelInfo(kernel.raw(), CL_KERNEL_NUM_ARGS)), 3);
    expect!(CL_INVALID_ARG_INDEX, clSetKernelArg(kernel.raw(), 3, 4, [0u32].as_ptr().cast()));
    assert_eq!(cl.queue.try_launch(&kernel, 1, &[]).err(), Some(Status(CL_INVALID_KERNEL_ARGS)));
}

fn runs_in_a_second_process() {
    adds_vectors(&open());
    if role().is_none() {
        assert!(rerun("second").current_dir(scratch()).status().unwrap().success());
    }
}
