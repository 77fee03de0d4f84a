//! Pending work up to each stated limit, and past it, within a cap on memory.

use super::device_enqueue::run;
use super::support::*;
use crate::prelude::*;

tests! {
    Host: a_host_queue_refuses_past_its_limit, an_endless_nest_is_refused, device_events_run_out;
}

const MOST_UNFINISHED: usize = 1 << 22;

/// Leaves the process `gibibytes` for the test, beside what the workers need.
fn confine(cl: &Cl, gibibytes: u64) {
    cl.require_weft();
    cl.require_cpu();
    cl.require_no_sanitizer();
    if cl.device.info::<u64>(CL_DEVICE_GLOBAL_MEM_SIZE) < (3 * gibibytes) << 30 {
        skip("needs more memory");
    }
    // The C library reserves 128 MiB of addresses for a thread's heap.
    let threads = u64::from(cl.device.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS)) + 2;
    system::cap_growth((gibibytes << 30) + threads * (140 << 20));
}

fn a_host_queue_refuses_past_its_limit(cl: &Cl) {
    confine(cl, 2);
    let (gate, (kernel, count)) = (cl.context.user_event(), counter(cl));
    cl.queue.launch(&kernel, 1, &[&gate]);
    for _ in 2..MOST_UNFINISHED {
        call!(clEnqueueMarkerWithWaitList(cl.queue.raw(), 0, null(), null_mut()));
    }
    cl.queue.launch(&kernel, 10, &[]);
    assert_eq!(cl.queue.try_launch(&kernel, 100, &[]).err(), Some(Status(CL_OUT_OF_RESOURCES)));
    gate.set(CL_COMPLETE);
    cl.queue.finish();
    cl.queue.launch(&kernel, 1000, &[]);
    assert_eq!(cl.read(&count), [1011]);
}

fn an_endless_nest_is_refused(cl: &Cl) {
    confine(cl, 2);
    // Each level has a second child, and so keeps its record until the nest has ended.
    let source = "
        void dive(global int *out) {
            out[0]++;
            int status = enqueue_kernel(Q, AFTER, ndrange_1D(1), ^{ atomic_inc(out + 1); });
            if (status == CLK_SUCCESS) {
                out[2]++;
                status = enqueue_kernel(Q, AFTER, ndrange_1D(1), ^{ dive(out); });
            }
            if (status != CLK_SUCCESS) out[3] = status;
        }
        kernel void root(global int *out) { dive(out); }";
    let [depth, ran, enqueued, status] = run(cl, source, "-g", 1, 4)[..] else { unreachable!() };
    // Second children that have not yet run take the rest.
    assert!((MOST_UNFINISHED / 100 * 96..=MOST_UNFINISHED).contains(&(depth as usize)), "{depth} levels");
    assert_eq!((ran, status), (enqueued, CL_OUT_OF_RESOURCES));
}

fn device_events_run_out(cl: &Cl) {
    confine(cl, 1);
    let source = "
        kernel void root(global int *out) {
            clk_event_t event, last;
            while (is_valid_event(event = create_user_event())) last = event, out[0]++;
            out[1] = enqueue_kernel(Q, AFTER, ndrange_1D(1), 0, NULL, &event, ^{ out[2] += 1; });
            release_event(last);
            enqueue_kernel(Q, AFTER, ndrange_1D(1), 0, NULL, &event, ^{ out[2] += 10; });
        }";
    const CLK_EVENT_ALLOCATION_FAILURE: i32 = -100;
    assert_eq!(run(cl, source, "-g", 1, 3), [131_072, CLK_EVENT_ALLOCATION_FAILURE, 10]);
}
