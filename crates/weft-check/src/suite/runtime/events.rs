//! User events, callbacks and failures.

use std::sync::mpsc::channel;

use super::support::*;
use crate::prelude::*;

tests! {
    Host: a_user_event_is_set_once, polling_reaches_completion, calls_back_once_for_each_status,
        a_failure_fails_what_waits_on_it, a_queue_outlives_a_failure, a_dropped_user_event_fails_its_waiters,
        callbacks_may_call_the_api, a_callback_may_block;
}

fn a_user_event_is_set_once(cl: &Cl) {
    let event = cl.context.user_event();
    assert_eq!((event.status(), event.command_type()), (CL_SUBMITTED, CL_COMMAND_USER));
    assert!(info!(cl_command_queue, clGetEventInfo(event.raw(), CL_EVENT_COMMAND_QUEUE)).is_null());
    expect!(CL_INVALID_VALUE, clSetUserEventStatus(event.raw(), CL_RUNNING));
    event.set(-9);
    expect!(CL_INVALID_OPERATION, clSetUserEventStatus(event.raw(), CL_COMPLETE));
    assert_eq!(event.status(), -9);
    let command = marker(&cl.queue, &[]);
    expect!(CL_INVALID_EVENT, clSetUserEventStatus(command.raw(), CL_COMPLETE));
}

fn polling_reaches_completion(cl: &Cl) {
    let data = cl.zeroed(1);
    let event = fill(&cl.queue, &data, 0, 3, &[]);
    call!(clFlush(cl.queue.raw()));
    until(|| event.status() == CL_COMPLETE);
    assert_eq!(cl.read(&data), [3]);
}

fn calls_back_once_for_each_status(cl: &Cl) {
    let (gate, (sender, heard)) = (cl.context.user_event(), channel());
    let event = fill(&cl.queue, &cl.zeroed(1), 0, 1, &[&gate]);
    let listen = || {
        for trigger in [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE] {
            let sender = sender.clone();
            on_status(&event, trigger, move |status| sender.send((trigger, status)).unwrap());
        }
    };
    listen();
    gate.set(CL_COMPLETE);
    event.wait();
    listen();
    drop(sender);
    let mut heard: Vec<_> = heard.iter().collect();
    heard.sort_unstable();
    assert_eq!(heard, [0, 0, 1, 1, 2, 2].map(|status| (status, status)));
}

fn a_failure_fails_what_waits_on_it(cl: &Cl) {
    cl.require_weft();
    let (gate, data, (sender, heard)) = (cl.context.user_event(), cl.zeroed(1), channel());
    let queues = [0, OUT_OF_ORDER].map(|properties| cl.context.queue(cl.device, properties));
    let first = fill(&queues[0], &data, 0, 1, &[&gate]);
    let second = fill(&queues[1], &data, 0, 2, &[&first]);
    on_status(&second, CL_COMPLETE, move |status| sender.send(status).unwrap());
    gate.set(-1);
    expect!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(2, [first.raw(), second.raw()].as_ptr()));
    assert!(first.status() < 0 && second.status() < 0 && heard.recv().unwrap() < 0);
    assert_eq!(cl.read(&data), [0]);
}

fn a_queue_outlives_a_failure(cl: &Cl) {
    cl.require_weft();
    let (gate, data, mut value) = (cl.context.user_event(), cl.zeroed(1), 7);
    gate.set(-1);
    let (queue, to) = (cl.queue.raw(), (&raw mut value).cast());
    let code = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    expect!(code, clEnqueueReadBuffer(queue, data.raw(), CL_TRUE, 0, 4, to, 1, &gate.raw(), null_mut()));
    fill(&cl.queue, &data, 0, 2, &[]);
    assert_eq!((value, cl.read(&data)[0]), (7, 2));
}

fn a_dropped_user_event_fails_its_waiters(cl: &Cl) {
    cl.require_weft();
    let event = marker(&cl.queue, &[&cl.context.user_event()]);
    cl.queue.finish();
    assert!(event.status() < 0);
}

/// Each command's callback enqueues the next.
fn callbacks_may_call_the_api(cl: &Cl) {
    fn step(queue: Queue, data: Buffer<i32>, index: usize, done: Event) {
        if index == data.length() {
            return done.set(CL_COMPLETE);
        }
        let event = fill(&queue, &data, index, index as i32, &[]);
        call!(clFlush(queue.raw()));
        on_status(&event, CL_COMPLETE, move |_| step(queue, data, index + 1, done));
    }
    let (data, done) = (cl.zeroed::<i32>(500), cl.context.user_event());
    call!(clRetainMemObject(data.raw()));
    call!(clRetainEvent(done.raw()));
    step(cl.context.queue(cl.device, 0), Buffer::from_mem(Mem::own(data.raw())), 0, Event::own(done.raw()));
    done.wait();
    assert_each(&cl.read(&data), |index| index as i32);
}

/// More callbacks block at once than there are workers.
fn a_callback_may_block(cl: &Cl) {
    cl.require_weft();
    let count = cl.device.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS).min(32) as usize + 2;
    let (start, end, (sender, heard)) = (cl.context.user_event(), cl.context.user_event(), channel());
    for _ in 0..count {
        let (queue, sender) = (cl.context.queue(cl.device, 0), sender.clone());
        let event = marker(&queue, &[&start]);
        marker(&queue, &[&end]);
        on_status(&event, CL_COMPLETE, move |_| {
            sender.send("in").unwrap();
            queue.finish();
            sender.send("out").unwrap();
        });
    }
    start.set(CL_COMPLETE);
    // A GPU's callbacks all come from one thread.
    let at_once = if cl.device.is_gpu() { 1 } else { count };
    assert!(heard.iter().take(at_once).all(|news| news == "in"));
    end.set(CL_COMPLETE);
    assert_eq!(heard.iter().take(2 * count - at_once).filter(|&news| news == "out").count(), count);
}
