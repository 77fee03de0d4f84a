//! The order of commands, and their progress.

use std::sync::atomic::{AtomicI32, Ordering};

use super::support::*;
use crate::prelude::*;

tests! {
    Host: refuses_bad_properties, keeps_commands_in_order, a_gate_holds_back_only_its_own, markers_and_barriers_order,
        events_order_two_queues, work_outlives_its_queue, runs_the_old_calls, profiles_each_stage, runs_a_native_kernel,
        a_flushed_kernel_runs_beside_its_host, an_unflushed_command_runs_too;
    Process: independent_commands_overlap;
}

fn refuses_bad_properties(cl: &Cl) {
    cl.require_version(200);
    let (name, size) = (u64::from(CL_QUEUE_PROPERTIES), u64::from(CL_QUEUE_SIZE));
    // A size is a `cl_uint`, so a device that allows the greatest has none to refuse.
    let too_large = cl.device.info::<u32>(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE).checked_add(1);
    let mut lists = vec![
        vec![0x7777, 0, 0],
        vec![name, CL_QUEUE_ON_DEVICE, 0],
        vec![name, CL_QUEUE_ON_DEVICE_DEFAULT | OUT_OF_ORDER, 0],
    ];
    lists.extend(too_large.map(|bytes| vec![name, CL_QUEUE_ON_DEVICE | OUT_OF_ORDER, size, bytes.into(), 0]));
    for list in lists {
        expect_create!(
            CL_INVALID_VALUE,
            clCreateCommandQueueWithProperties(cl.context.raw(), cl.device.raw(), list.as_ptr())
        );
    }
    let (queue, foreign) = (cl.queue.raw(), Context::new(&[cl.device]).user_event());
    expect!(CL_INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(queue, 1, null(), null_mut()));
    expect!(CL_INVALID_CONTEXT, clEnqueueMarkerWithWaitList(queue, 1, &foreign.raw(), null_mut()));
}

fn keeps_commands_in_order(cl: &Cl) {
    let kernel =
        cl.kernel("kernel void step(global uint *x, uint k) { x[get_global_id(0)] = x[get_global_id(0)] * 3 + k; }");
    let (data, mut expected) = (cl.zeroed::<u32>(50_000), vec![0u32; 50_000]);
    for step in 0..300u32 {
        let size = if step % 7 == 0 { expected.len() } else { 3 };
        kernel.set_args(&[&data, &step]);
        cl.queue.launch(&kernel, size, &[]);
        expected[..size].iter_mut().for_each(|x| *x = x.wrapping_mul(3).wrapping_add(step));
    }
    assert_same(&cl.read(&data), &expected);
}

fn a_gate_holds_back_only_its_own(cl: &Cl) {
    cl.require_weft();
    let (queue, gate, data) = (cl.context.queue(cl.device, OUT_OF_ORDER), cl.context.user_event(), cl.zeroed(2));
    let held = fill(&queue, &data, 0, 5, &[&gate]);
    fill(&queue, &data, 1, 6, &[]).wait();
    assert!(held.status() > CL_RUNNING);
    gate.set(CL_COMPLETE);
    queue.finish();
    assert_eq!(cl.read(&data), [5, 6]);
}

fn markers_and_barriers_order(cl: &Cl) {
    let (queue, gate, data) = (cl.context.queue(cl.device, OUT_OF_ORDER), cl.context.user_event(), cl.zeroed(1));
    let first = fill(&queue, &data, 0, 1, &[&gate]);
    let (all, wall) = (marker(&queue, &[]), barrier(&queue, &[]));
    let last = fill(&queue, &data, 0, 2, &[]);
    call!(clFlush(queue.raw()));
    assert!([&first, &all, &wall, &last].iter().all(|event| event.status() > CL_COMPLETE));
    gate.set(CL_COMPLETE);
    last.wait();
    assert_eq!([first.status(), all.status(), wall.status()], [CL_COMPLETE; 3]);
    assert_eq!((all.command_type(), wall.command_type()), (CL_COMMAND_MARKER, CL_COMMAND_BARRIER));
    assert_eq!(cl.read(&data), [2]);
}

fn events_order_two_queues(cl: &Cl) {
    let queues = [0, OUT_OF_ORDER].map(|properties| cl.context.queue(cl.device, properties));
    let kernel = cl.kernel("kernel void step(global uint *x, uint k) { *x = *x * 3 + k; }");
    let (data, mut last) = (cl.zeroed::<u32>(1), marker(&queues[0], &[]));
    for step in 0..200u32 {
        kernel.set_args(&[&data, &step]);
        last = queues[step as usize % 2].launch(&kernel, 1, &[&last]);
    }
    queues.iter().for_each(|queue| call!(clFlush(queue.raw())));
    last.wait();
    assert_eq!(cl.read(&data), [(0..200).fold(0u32, |x, step| x.wrapping_mul(3).wrapping_add(step))]);
}

fn work_outlives_its_queue(cl: &Cl) {
    cl.require_weft();
    let (queue, gate) = (cl.context.queue(cl.device, 0), cl.context.user_event());
    let (kernel, count) = counter(cl);
    let event = queue.launch(&kernel, 12, &[&gate]);
    drop((queue, kernel));
    gate.set(CL_COMPLETE);
    event.wait();
    assert_eq!(cl.read(&count), [12]);
}

fn runs_the_old_calls(cl: &Cl) {
    cl.require_weft();
    let (queue, gate, data) = (cl.context.queue(cl.device, OUT_OF_ORDER), cl.context.user_event(), cl.zeroed(1));
    call!(clEnqueueWaitForEvents(queue.raw(), 1, &gate.raw()));
    let first = fill(&queue, &data, 0, 1, &[]);
    call!(clEnqueueBarrier(queue.raw()));
    fill(&queue, &data, 0, 2, &[]);
    let end = Event::of(|event| call!(clEnqueueMarker(queue.raw(), event)));
    assert!(first.status() > CL_RUNNING);
    gate.set(CL_COMPLETE);
    end.wait();
    assert_eq!(cl.read(&data), [2]);
    expect!(CL_INVALID_VALUE, clEnqueueMarker(queue.raw(), null_mut()));
}

fn profiles_each_stage(cl: &Cl) {
    cl.require_version(200);
    let (queue, gate) = (cl.context.queue(cl.device, CL_QUEUE_PROFILING_ENABLE), cl.context.user_event());
    let (kernel, _count) = counter(cl);
    let events = [queue.launch(&kernel, 1000, &[&gate]), queue.launch(&kernel, 1000, &[])];
    let time = |event: &Event, stage| try_info!(u64, clGetEventProfilingInfo(event.raw(), stage));
    let unavailable = Err(Status(CL_PROFILING_INFO_NOT_AVAILABLE));
    assert_eq!(time(&events[0], CL_PROFILING_COMMAND_END), unavailable);
    gate.set(CL_COMPLETE);
    queue.finish();
    let stages = CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE;
    let [first, second] =
        events.map(|event| stages.clone().map(|stage| time(&event, stage).unwrap()).collect::<Vec<_>>());
    assert!(
        first.is_sorted() && second.is_sorted() && first[2] < first[3] && first[3] <= second[2],
        "{first:?} {second:?}"
    );
    let plain = cl.queue.launch(&kernel, 1, &[]);
    plain.wait();
    assert_eq!([&gate, &plain].map(|event| time(event, CL_PROFILING_COMMAND_END)), [unavailable; 2]);
}

fn runs_a_native_kernel(cl: &Cl) {
    #[repr(C)]
    struct Arguments {
        value: i32,
        data: *mut c_void,
    }
    extern "C" fn store(arguments: *mut c_void) {
        // SAFETY: it is a copy of the arguments below, with the buffer's address in place of its handle.
        unsafe {
            let arguments = arguments.cast::<Arguments>().read();
            arguments.data.cast::<i32>().add(1).write(arguments.value);
        }
    }
    if cl.device.info::<cl_bitfield>(CL_DEVICE_EXECUTION_CAPABILITIES) & CL_EXEC_NATIVE_KERNEL == 0 {
        skip("needs native kernels");
    }
    let (data, gate) = (cl.zeroed::<i32>(2), cl.context.user_event());
    let mut arguments = Arguments { value: 42, data: data.raw() };
    let (start, size) = ((&raw mut arguments).cast(), size_of::<Arguments>());
    let mut place = (&raw const arguments.data).cast();
    enqueued(&[&gate], |count, list, event| {
        let queue = cl.queue.raw();
        call!(clEnqueueNativeKernel(queue, Some(store), start, size, 1, &data.raw(), &mut place, count, list, event));
    });
    std::hint::black_box(&mut arguments).value = 0;
    gate.set(CL_COMPLETE);
    assert_eq!(cl.read(&data), [0, 42]);
}

/// Sets the first flag, and waits for the second.
const HANDSHAKE: &str = "kernel void handshake(global atomic_int *flags, int mine, int theirs) {
    atomic_store_explicit(flags + mine, 1, memory_order_release, memory_scope_all_svm_devices);
    while (!atomic_load_explicit(flags + theirs, memory_order_acquire, memory_scope_all_svm_devices)) {}
}";

fn shared_flags(cl: &Cl) -> &'static [AtomicI32; 2] {
    let wanted = CL_DEVICE_SVM_FINE_GRAIN_SYSTEM | CL_DEVICE_SVM_ATOMICS;
    if cl.device.try_info::<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES).unwrap_or(0) & wanted != wanted {
        skip("needs system shared memory with atomics");
    }
    Box::leak(Box::default())
}

fn shake_hands_with_the_host(cl: &Cl, flush: bool) {
    let flags = shared_flags(cl);
    let kernel = cl.kernel(HANDSHAKE);
    kernel.set_args(&[&Svm(flags[0].as_ptr()), &0, &1]);
    cl.queue.launch(&kernel, 1, &[]);
    if flush {
        call!(clFlush(cl.queue.raw()));
    }
    until(|| flags[0].load(Ordering::Acquire) == 1);
    flags[1].store(1, Ordering::Release);
    cl.queue.finish();
}

fn a_flushed_kernel_runs_beside_its_host(cl: &Cl) {
    shake_hands_with_the_host(cl, true);
}

fn an_unflushed_command_runs_too(cl: &Cl) {
    cl.require_weft();
    shake_hands_with_the_host(cl, false);
}

fn independent_commands_overlap() {
    let cl = open_weft();
    cl.require_cpu();
    if role().is_none() {
        return assert!(rerun("two").env("WEFT_THREADS", "2").status().unwrap().success());
    }
    let (flags, kernel) = (shared_flags(&cl), cl.kernel(HANDSHAKE));
    let queue = cl.context.queue(cl.device, OUT_OF_ORDER);
    for mine in 0..2 {
        kernel.set_args(&[&Svm(flags[0].as_ptr()), &mine, &(1 - mine)]);
        queue.launch(&kernel, 1, &[]);
    }
    queue.finish();
    assert!(flags.iter().all(|flag| flag.load(Ordering::Acquire) == 1));
}
