//! Pending work up to each stated limit, and past it, within a cap on memory.

use super::device_enqueue::run;
use super::support::*;
use crate::prelude::*;

tests! {
    Host: a_host_queue_refuses_past_its_limit, an_endless_nest_is_refused, device_events_run_out,
        a_host_queue_refuses_when_memory_ends, a_nest_is_refused_when_memory_ends,
        results_can_be_mapped_when_memory_ends;
}

const MOST_UNFINISHED: usize = 1 << 22;

fn require_cpu_of_weft(cl: &Cl) {
    cl.require_weft();
    cl.require_cpu();
    cl.require_no_sanitizer();
}

/// Leaves the process `mebibytes` for the test, beside what the workers need.
///
/// A new compiler would inherit the cap, so the test's kernels must have run before.
fn confine(cl: &Cl, mebibytes: u64) {
    // The C library reserves 64 MiB of addresses for a thread's heap.
    let threads = u64::from(cl.device.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS)) + 2;
    let room = (mebibytes + 80 * threads) << 20;
    if cl.device.info::<u64>(CL_DEVICE_GLOBAL_MEM_SIZE) < 2 * room {
        skip("needs more memory");
    }
    system::cap_growth(room);
}

fn a_host_queue_refuses_past_its_limit(cl: &Cl) {
    require_cpu_of_weft(cl);
    let (gate, (kernel, count)) = (cl.context.user_event(), counter(cl));
    cl.queue.launch(&kernel, 1, &[&gate]);
    confine(cl, 2048);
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

fn a_host_queue_refuses_when_memory_ends(cl: &Cl) {
    require_cpu_of_weft(cl);
    let (gate, (kernel, count)) = (cl.context.user_event(), counter(cl));
    cl.queue.launch(&kernel, 1, &[]).wait();
    confine(cl, 0);
    let mut taken = 1;
    let refusal = loop {
        // No vector is made for the call, since this test's own heap is as full as the driver's.
        let (queue, gate) = (cl.queue.raw(), gate.raw());
        match status!(clEnqueueNDRangeKernel(queue, kernel.raw(), 1, null(), &1, null(), 1, &gate, null_mut())) {
            Status(CL_SUCCESS) => taken += 1,
            refusal => break refusal,
        }
    };
    // With very many workers, the room that they were left lasts up to the queue's own limit.
    let expected = if taken as usize > MOST_UNFINISHED { CL_OUT_OF_RESOURCES } else { CL_OUT_OF_HOST_MEMORY };
    assert_eq!(refusal, Status(expected));
    gate.set(CL_COMPLETE);
    // A worker that starts now may find no room to run a kernel in, and that too is an error code.
    match status!(clFinish(cl.queue.raw())) {
        Status(CL_SUCCESS) => assert_eq!(cl.read(&count), [taken]),
        failure => assert!(failure == Status(CL_OUT_OF_RESOURCES) && cl.read(&count)[0] < taken, "{failure}"),
    }
}

fn results_can_be_mapped_when_memory_ends(cl: &Cl) {
    require_cpu_of_weft(cl);
    let (results, gate, hog) = (cl.buffer(&[42]), cl.context.user_event(), cl.context.queue(cl.device, 0));
    let (queue, shared) = (cl.queue.raw(), raw!(clSVMAlloc(cl.context.raw(), 0, 4, 0)));
    confine(cl, 0);
    let refusal =
        std::iter::repeat_with(|| status!(clEnqueueMarkerWithWaitList(hog.raw(), 1, &gate.raw(), null_mut())))
            .find(|&status| status != Status(CL_SUCCESS));
    if refusal != Some(Status(CL_OUT_OF_HOST_MEMORY)) {
        skip("the workers' room outlasts the queue's limit");
    }
    let map = |blocking| {
        try_create!(clEnqueueMapBuffer(queue, results.raw(), blocking, CL_MAP_READ, 0, 4, 0, null(), null_mut()))
    };
    assert_eq!(map(CL_FALSE), Err(Status(CL_OUT_OF_HOST_MEMORY)));
    let mapped = map(CL_TRUE).unwrap();
    assert_eq!(raw!(*mapped.cast::<i32>()), 42);
    call!(clEnqueueUnmapMemObject(queue, results.raw(), mapped, 0, null(), null_mut()));
    call!(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, shared, 4, 0, null(), null_mut()));
    call!(clEnqueueSVMUnmap(queue, shared, 0, null(), null_mut()));
    cl.queue.finish();
}

/// Waits without a blocking call, in which this thread would take a worker's place.
fn run_on_workers(cl: &Cl, kernel: &Kernel, range: Range) {
    let (ended, status) = std::sync::mpsc::sync_channel(1);
    on_status(&cl.queue.launch(kernel, range, &[]), CL_COMPLETE, move |status| ended.send(status).unwrap());
    assert_eq!(status.recv(), Ok(CL_COMPLETE));
}

/// A thread gets the memory to run kernels in with its first one. These groups end only once all have begun.
fn prepare_every_worker(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void meet(volatile global uint *begun) {
            atomic_inc(begun);
            barrier(CLK_GLOBAL_MEM_FENCE);
            while (*begun < get_num_groups(0)) {}
        }",
    );
    let (begun, workers) = (cl.zeroed::<u32>(1), cl.device.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS));
    kernel.set_args(&[&begun]);
    run_on_workers(cl, &kernel, Range::new([workers as usize]).local([1]));
}

/// How deep a nest gets that only a refusal ends, with `mebibytes` to do it in.
fn depth_of_endless_nest(cl: &Cl, mebibytes: u64) -> usize {
    require_cpu_of_weft(cl);
    // Each level has a second child, and so keeps its record until the nest has ended.
    let source = "
        #define ENQUEUE(block) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), block)
        void dive(global int *out, int most) {
            if (++out[0] == most) return;
            int status = ENQUEUE(^{ atomic_inc(out + 1); });
            if (status == CLK_SUCCESS) {
                out[2]++;
                status = ENQUEUE(^{ dive(out, most); });
            }
            if (status != CLK_SUCCESS) out[3] = status;
        }
        kernel void root(global int *out, int most) { dive(out, most); }";
    let (_queue, kernel) = (cl.default_device_queue(), cl.build(source, "-cl-std=CL3.0 -g").kernel("root"));
    let [trial, out] = [(); 2].map(|()| cl.zeroed::<i32>(4));
    cl.run(&kernel, 1, &[&trial, &2]);
    prepare_every_worker(cl);
    kernel.set_args(&[&out, &i32::MAX]);
    confine(cl, mebibytes);
    run_on_workers(cl, &kernel, Range::new([1]));
    let [depth, ran, enqueued, status] = cl.read(&out)[..] else { unreachable!() };
    assert_eq!((ran, status), (enqueued, CL_OUT_OF_RESOURCES));
    depth as usize
}

fn an_endless_nest_is_refused(cl: &Cl) {
    let depth = depth_of_endless_nest(cl, 2048);
    // Second children that have not yet run take the rest.
    assert!((MOST_UNFINISHED - 32_768..=MOST_UNFINISHED).contains(&depth), "{depth} levels");
}

fn a_nest_is_refused_when_memory_ends(cl: &Cl) {
    assert!(depth_of_endless_nest(cl, 0) > 10_000);
}

fn device_events_run_out(cl: &Cl) {
    require_cpu_of_weft(cl);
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
