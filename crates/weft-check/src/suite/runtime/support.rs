//! What the runtime's tests share.

use crate::prelude::*;

pub const OUT_OF_ORDER: cl_command_queue_properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

pub const COUNT: &str = "kernel void count(global int *n) { atomic_inc(n); }";

/// A kernel with its argument set, and the buffer in which it counts its work-items.
pub type Counter = (Kernel, Buffer<i32>);

pub fn counter(cl: &Cl) -> Counter {
    let (kernel, count) = (cl.kernel(COUNT), cl.zeroed::<i32>(1));
    kernel.set_args(&[&count]);
    (kernel, count)
}

/// Calls `enqueue` with a wait list's count and pointer, and the place for the event.
pub fn enqueued(after: &[&Event], enqueue: impl FnOnce(cl_uint, *const cl_event, *mut cl_event)) -> Event {
    let list: Vec<_> = after.iter().map(|event| event.raw()).collect();
    Event::of(|event| enqueue(list.len() as cl_uint, if list.is_empty() { null() } else { list.as_ptr() }, event))
}

pub fn marker(queue: &Queue, after: &[&Event]) -> Event {
    enqueued(after, |count, list, event| call!(clEnqueueMarkerWithWaitList(queue.raw(), count, list, event)))
}

pub fn barrier(queue: &Queue, after: &[&Event]) -> Event {
    enqueued(after, |count, list, event| call!(clEnqueueBarrierWithWaitList(queue.raw(), count, list, event)))
}

/// Sets one element.
pub fn fill(queue: &Queue, buffer: &Buffer<i32>, index: usize, value: i32, after: &[&Event]) -> Event {
    let value = (&raw const value).cast();
    enqueued(after, |count, list, event| {
        call!(clEnqueueFillBuffer(queue.raw(), buffer.raw(), value, 4, 4 * index, 4, count, list, event));
    })
}

/// Has `callback` called with the event's status.
pub fn on_status(event: &Event, trigger: cl_int, callback: impl FnOnce(cl_int) + Send + 'static) {
    type Boxed = Box<dyn FnOnce(cl_int) + Send>;
    extern "C" fn call_back(_: cl_event, status: cl_int, data: *mut c_void) {
        // SAFETY: it is the box from below, and a callback is called once.
        let callback = unsafe { Box::from_raw(data.cast::<Boxed>()) };
        callback(status);
    }
    let data = Box::into_raw(Box::new(Box::new(callback) as Boxed));
    call!(clSetEventCallback(event.raw(), trigger, Some(call_back), data.cast()));
}

/// Runs `work` on a thread with little stack.
pub fn on_small_stack(work: impl FnOnce() + Send) {
    std::thread::scope(|scope| std::thread::Builder::new().stack_size(128 << 10).spawn_scoped(scope, work).map(drop))
        .unwrap();
}

pub fn count_to(cl: &Cl, (kernel, count): &Counter, size: usize) {
    cl.write(count, &[0]);
    let event = cl.queue.launch(kernel, size, &[]);
    // Polling makes a worker run it.
    until(|| event.status() == CL_COMPLETE);
    assert_eq!(cl.read(count), [size as i32]);
}
