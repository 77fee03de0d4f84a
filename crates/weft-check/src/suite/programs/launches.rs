//! The checks and choices of `clEnqueueNDRangeKernel`.

use crate::prelude::*;

tests! {
    Host: refuses_bad_ranges, an_empty_range_only_waits, a_required_size_is_the_default, any_size_runs_once,
        the_suggested_size_is_the_one_used;
}

const COUNT: &str = "kernel void count(global int *out) {
    out[(get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0)] += 1;
}";
const SIZES: &str = "void sizes(global ulong *out) {
    if (!(get_global_id(0) | get_global_id(1))) { out[0] = get_local_size(0); out[1] = get_local_size(1); }
}";

fn refuses_bad_ranges(cl: &Cl) {
    let (kernel, out) = (cl.build(COUNT, "").kernel("count"), cl.zeroed::<i32>(8));
    kernel.set_args(&[&out]);
    let most = cl.device.info::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE);
    for (range, code) in [
        (Range::new([1; 4]), CL_INVALID_WORK_DIMENSION),
        (Range::new([8]).local([3]), CL_INVALID_WORK_GROUP_SIZE),
        (Range::new([8]).local([0]), CL_INVALID_WORK_GROUP_SIZE),
        (Range::new([most, 2]).local([most, 2]), CL_INVALID_WORK_GROUP_SIZE),
        (Range::new([8]).offset([usize::MAX - 3]), CL_INVALID_GLOBAL_OFFSET),
    ] {
        assert_eq!(cl.queue.try_launch(&kernel, &range, &[]).err(), Some(Status(code)), "{range:?}");
    }
    assert_eq!(cl.read(&out), [0; 8]);
}

fn an_empty_range_only_waits(cl: &Cl) {
    cl.require_version(210);
    let (kernel, out, gate) = (cl.kernel(COUNT), cl.zeroed::<i32>(8), cl.context.user_event());
    kernel.set_args(&[&out]);
    let event = cl.queue.launch(&kernel, [8, 0], &[&gate]);
    assert_ne!(event.status(), CL_COMPLETE);
    gate.set(CL_COMPLETE);
    event.wait();
    assert_eq!((event.command_type(), cl.read(&out)), (CL_COMMAND_NDRANGE_KERNEL, vec![0; 8]));
}

fn a_required_size_is_the_default(cl: &Cl) {
    let kernel = cl.kernel(&format!("kernel __attribute__((reqd_work_group_size(4, 3, 1))) {SIZES}"));
    let out = cl.zeroed::<usize>(2);
    cl.run(&kernel, [24, 24], &[&out]);
    assert_eq!(cl.read(&out), [4, 3]);
    let other = cl.queue.try_launch(&kernel, Range::new([24, 24]).local([3, 4]), &[]);
    assert_eq!(other.err(), Some(Status(CL_INVALID_WORK_GROUP_SIZE)));
}

fn any_size_runs_once(cl: &Cl) {
    for kernel in [cl.build(COUNT, "").kernel("count"), cl.kernel(COUNT)] {
        for size in [[1, 1, 1], [10_007, 1, 1], [1009, 7, 1], [3, 1031, 2], [100, 30, 11]] {
            let out = cl.zeroed::<i32>(size.iter().product::<usize>() + 64);
            cl.run(&kernel, size, &[&out]);
            assert_each(&cl.read(&out), |i| i32::from(i < size.iter().product()));
        }
    }
}

fn the_suggested_size_is_the_one_used(cl: &Cl) {
    cl.require("cl_khr_suggested_local_work_size");
    type Suggest =
        unsafe extern "C" fn(cl_command_queue, cl_kernel, u32, *const usize, *const usize, *mut usize) -> i32;
    let suggest =
        raw!(extension_function::<Suggest>(cl.platform.raw(), c"clGetKernelSuggestedLocalWorkSizeKHR")).unwrap();
    let (kernel, out) = (cl.kernel(&format!("kernel {SIZES}")), cl.zeroed::<usize>(2));
    for size in [[4096, 16], [1009, 3], [6, 600]] {
        let mut suggested = [0; 2];
        cl.run(&kernel, size, &[&out]);
        call!(suggest(cl.queue.raw(), kernel.raw(), 2, null(), size.as_ptr(), suggested.as_mut_ptr()));
        assert_eq!(cl.read(&out), suggested);
    }
}
