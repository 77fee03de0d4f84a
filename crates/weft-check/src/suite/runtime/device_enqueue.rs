//! Kernels that enqueue kernels.

use super::support::*;
use crate::prelude::*;

tests! {
    Host: replaces_the_default_queue, nests_deeply_on_a_small_stack, holds_8192_launches_and_then_is_full,
        explains_refusals_under_debug, children_share_the_work, a_failed_event_fails_the_parent, captures_times;
    Kernel: every_work_item_recurses, copies_captures_and_sizes_local_arguments, events_and_markers_order_children,
        children_see_their_range, answers_kernel_queries;
}

const ON_DEVICE: cl_command_queue_properties = CL_QUEUE_ON_DEVICE | OUT_OF_ORDER;

/// Runs the kernel of `source` on `size` work-items, and gives its buffer of `length` ints.
pub(super) fn run(cl: &Cl, source: &str, options: &str, size: usize, length: usize) -> Vec<i32> {
    let (event, data, _queue) = launch(cl, source, options, size, length);
    event.wait();
    cl.read(&data)
}

fn launch(cl: &Cl, source: &str, options: &str, size: usize, length: usize) -> (Event, Buffer<i32>, Queue) {
    cl.require("__opencl_c_device_enqueue");
    let room = cl.device.info::<u32>(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE).into();
    let list = [CL_QUEUE_PROPERTIES.into(), ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT, CL_QUEUE_SIZE.into(), room, 0];
    let queue =
        Queue::own(create!(clCreateCommandQueueWithProperties(cl.context.raw(), cl.device.raw(), list.as_ptr())));
    let source = format!("#define Q get_default_queue()\n#define AFTER CLK_ENQUEUE_FLAGS_WAIT_KERNEL\n{source}");
    let kernel = cl.build(&source, &format!("-cl-std=CL3.0 {options}")).kernel("root");
    let data = cl.zeroed(length);
    kernel.set_args(&[&data]);
    (cl.queue.launch(&kernel, size, &[]), data, queue)
}

fn every_work_item_recurses(cl: &Cl) {
    let source = "
        void spawn(global int *levels, int depth) {
            atomic_inc(levels + depth);
            int flags = depth % 3 == 0 ? AFTER : depth % 3 == 1 ? CLK_ENQUEUE_FLAGS_NO_WAIT : CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP;
            if (depth < 4) enqueue_kernel(Q, flags, ndrange_1D(3), ^{ spawn(levels, depth + 1); });
        }
        kernel void root(global int *levels) { spawn(levels, 0); }";
    assert_eq!(run(cl, source, "", 19, 5), [19, 57, 171, 513, 1539]);
}

fn copies_captures_and_sizes_local_arguments(cl: &Cl) {
    let source = "
        kernel void root(global int *out) {
            int id = get_global_id(0);
            char small = id;
            long4 wide = (long4)(1, 2, 3, 1000 * id);
            if (id % 3 != 1)
                enqueue_kernel(Q, AFTER, ndrange_1D(5, 5), ^(local void *first, local void *second) {
                    local int *a = first, *b = second;
                    int me = get_local_id(0);
                    a[me] = me;
                    b[me] = wide.w + small;
                    barrier(CLK_LOCAL_MEM_FENCE);
                    out[5 * id + me] = 100 * a[4 - me] + b[4 - me];
                }, 20u, 20u + 4 * id);
        }";
    let expected = |i: usize| if i / 5 % 3 == 1 { 0 } else { (100 * (4 - i % 5) + 1001 * (i / 5)) as i32 };
    assert_each(&run(cl, source, "", 21, 105), expected);
}

fn events_and_markers_order_children(cl: &Cl) {
    let source = "
        kernel void root(global int *out) {
            global int *x = out + get_global_id(0);
            clk_event_t gate = create_user_event(), first, joined, second;
            enqueue_kernel(Q, AFTER, ndrange_1D(1), 1, &gate, &first, ^{
                *x = *x * 10 + 2;
                enqueue_kernel(Q, AFTER, ndrange_1D(1), ^{ *x = *x * 10 + 3; });
            });
            enqueue_marker(Q, 1, &first, &joined);
            enqueue_kernel(Q, AFTER, ndrange_1D(1), 1, &joined, &second, ^{ *x = *x * 10 + 4; });
            retain_event(gate);
            enqueue_kernel(Q, AFTER, ndrange_1D(1), ^{
                *x = *x * 10 + 1;
                mem_fence(CLK_GLOBAL_MEM_FENCE);
                set_user_event_status(gate, CL_COMPLETE);
                release_event(gate);
            });
            *x = is_valid_event(second) ? 9 : 8;
            release_event(gate), release_event(first), release_event(joined), release_event(second);
        }";
    assert_eq!(run(cl, source, "", 18, 18), [91234; 18]);
}

fn children_see_their_range(cl: &Cl) {
    let source = "
        kernel void root(global int *out) {
            size_t offset[2] = {3, 1}, size[2] = {37, 5}, group[2] = {8, 2};
            enqueue_kernel(Q, AFTER, ndrange_2D(offset, size, group), ^{
                out[(get_global_id(1) - 1) * 37 + get_global_id(0) - 3] =
                    1000 * get_work_dim() + 100 * get_group_id(1) + 10 * get_local_size(0) + get_local_id(0);
            });
        }";
    let expected = |i: usize| (2000 + 100 * (i / 37 / 2) + if i % 37 < 32 { 80 } else { 50 } + i % 37 % 8) as i32;
    assert_each(&run(cl, source, "", 1, 37 * 5), expected);
}

fn answers_kernel_queries(cl: &Cl) {
    cl.require("cl_khr_subgroups");
    let source = "
        kernel void root(global int *out) {
            void (^block)(void) = ^{
                if (get_global_id(0) == 0) out[0] = get_max_sub_group_size(), out[1] = get_num_sub_groups();
            };
            ndrange_t range = ndrange_1D(200, 100);
            out[2] = get_kernel_max_sub_group_size_for_ndrange(range, block);
            out[3] = get_kernel_sub_group_count_for_ndrange(range, block);
            out[4] = get_kernel_work_group_size(block);
            out[5] = get_kernel_preferred_work_group_size_multiple(block);
            enqueue_kernel(Q, AFTER, range, block);
        }";
    let out = run(cl, source, "", 1, 6);
    assert_eq!(out[..2], out[2..4]);
    assert!(out[0] > 0 && out[4] >= 100 && (1..=out[4]).contains(&out[5]), "{out:?}");
}

fn replaces_the_default_queue(cl: &Cl) {
    cl.require("__opencl_c_device_enqueue");
    let kernel =
        cl.kernel("kernel void is_default(global int *out, queue_t queue) { *out = queue == get_default_queue(); }");
    let (first, out) = (cl.default_device_queue(), cl.zeroed::<i32>(1));
    assert_eq!(cl.default_device_queue().raw(), first.raw());
    let second = cl.context.queue(cl.device, ON_DEVICE);
    let is_default = |queue: &Queue| {
        cl.run(&kernel, 1, &[&out, queue]);
        cl.read(&out)[0] != 0
    };
    assert!(is_default(&first) && !is_default(&second));
    call!(clSetDefaultDeviceCommandQueue(cl.context.raw(), cl.device.raw(), second.raw()));
    assert!(!is_default(&first) && is_default(&second));
    assert_eq!(info!(cl_command_queue, clGetCommandQueueInfo(cl.queue.raw(), CL_QUEUE_DEVICE_DEFAULT)), second.raw());
    expect!(CL_INVALID_COMMAND_QUEUE, clFinish(second.raw()));
}

fn nests_deeply_on_a_small_stack(cl: &Cl) {
    cl.require_weft();
    let depth = if cl.device.is_gpu() { 2_000 } else { 100_000 };
    // Every other level has a second child, which keeps the parent's record alive.
    let source = "
        void dive(global int *n) {
            if (++*n % 2) enqueue_kernel(Q, AFTER, ndrange_1D(1), ^{ atomic_inc(n + 1); });
            if (*n < DEPTH) enqueue_kernel(Q, AFTER, ndrange_1D(1), ^{ dive(n); });
        }
        kernel void root(global int *n) { dive(n); }";
    let (event, data, _queue) = launch(cl, source, &format!("-DDEPTH={depth}"), 1, 2);
    on_small_stack(|| event.wait());
    assert_eq!(cl.read(&data), [depth, depth / 2]);
}

fn holds_8192_launches_and_then_is_full(cl: &Cl) {
    cl.require_weft();
    let source = "
        kernel void root(global int *out) {
            int status;
            while ((status = enqueue_kernel(Q, AFTER, ndrange_1D(1), ^{ atomic_inc(out); })) == CLK_SUCCESS) out[1]++;
            out[2] = status;
        }";
    for (options, code) in [("", -101), ("-g", -161)] {
        let out = run(cl, source, options, 1, 3);
        assert!(cl.device.is_gpu() || out[0] == 131_072, "{out:?}");
        assert!(out[0] >= 8192 && out[0] == out[1] && out[2] == code, "{out:?}");
    }
}

fn explains_refusals_under_debug(cl: &Cl) {
    cl.require_weft();
    let source = "
        kernel void root(global int *out) {
            clk_event_t none = CLK_NULL_EVENT, made;
            queue_t nowhere = CLK_NULL_QUEUE;
            out[0] = enqueue_kernel(nowhere, AFTER, ndrange_1D(1), ^{ out[0] = 1; });
            out[1] = enqueue_kernel(Q, AFTER, ndrange_1D(1 << 20, 1 << 20), ^{ out[1] = 1; });
            out[2] = enqueue_kernel(Q, AFTER, ndrange_1D(1), 1, &none, &made, ^{ out[2] = 1; });
            out[3] = enqueue_kernel(Q, AFTER, ndrange_1D(1), ^(local void *p) { out[3] = 1; }, 0u);
            out[4] = enqueue_kernel(Q, AFTER, ndrange_1D(1), ^(local void *p) { out[4] = 1; }, 1u << 30);
        }";
    assert_eq!(run(cl, source, "-g", 1, 5), [-102, -160, -57, -51, -5]);
}

fn children_share_the_work(cl: &Cl) {
    let source = "
        kernel void root(global int *out) {
            int row = get_global_id(0);
            enqueue_kernel(Q, AFTER, ndrange_1D(20000), ^{ out[row * 20000 + get_global_id(0)] += row ^ get_global_id(0); });
        }";
    assert_each(&run(cl, source, "", 40, 800_000), |i| ((i / 20_000) ^ (i % 20_000)) as i32);
}

fn a_failed_event_fails_the_parent(cl: &Cl) {
    cl.require_weft();
    let source = "
        kernel void root(global int *out) {
            clk_event_t gate = create_user_event();
            enqueue_kernel(Q, AFTER, ndrange_1D(1), 1, &gate, NULL, ^{ *out = 1; });
            RESOLVE;
        }";
    for resolve in ["set_user_event_status(gate,-3)", "release_event(gate)"] {
        let (event, data, _queue) = launch(cl, source, &format!("-DRESOLVE={resolve}"), 1, 1);
        assert_ne!(status!(clFinish(cl.queue.raw())), Status(CL_SUCCESS));
        assert!(event.status() < 0);
        assert_eq!(cl.read(&data), [0]);
    }
}

fn captures_times(cl: &Cl) {
    cl.require_weft();
    let source = "
        kernel void root(global int *out) {
            clk_event_t event;
            enqueue_kernel(Q, AFTER, ndrange_1D(1000), 0, NULL, &event, ^{
                enqueue_kernel(Q, AFTER, ndrange_1D(1), ^{ atomic_inc(out + 4); });
            });
            capture_event_profiling_info(event, CLK_PROFILING_COMMAND_EXEC_TIME, out);
            release_event(event);
        }";
    let out = run(cl, source, "", 1, 5);
    let [own, whole] = [0, 2].map(|at| u64::from(out[at] as u32) | (out[at + 1] as u64) << 32);
    assert!(0 < own && own < whole && out[4] == 1000, "{out:?}");
}
