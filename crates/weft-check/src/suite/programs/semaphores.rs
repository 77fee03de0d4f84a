//! `cl_khr_semaphore`.

use crate::prelude::*;

tests! {
    Host: orders_two_queues, pairs_signals_and_waits_in_order, a_failed_signal_fails_its_wait;
}

struct Semaphore<'a>(&'a Cl, cl_semaphore_khr);

impl<'a> Semaphore<'a> {
    fn new(cl: &'a Cl) -> Self {
        cl.require("cl_khr_semaphore");
        let create = extension::<clCreateSemaphoreWithPropertiesKHR_t>(cl, c"clCreateSemaphoreWithPropertiesKHR");
        expect_create!(CL_INVALID_VALUE, create(cl.context.raw(), [0].as_ptr()));
        let properties = [CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, 0].map(u64::from);
        Self(cl, create!(create(cl.context.raw(), properties.as_ptr())))
    }

    /// Each command has a new queue, so that only the semaphore and `gate` order it.
    fn enqueue(&self, function: &CStr, gate: Option<&Event>) -> Event {
        let enqueue = extension::<clEnqueueWaitSemaphoresKHR_t>(self.0, function);
        let (queue, gate) = (self.0.context.queue(self.0.device, 0), gate.map(Event::raw));
        let list = gate.as_ref().map_or(null(), std::ptr::from_ref);
        Event::of(|event| call!(enqueue(queue.raw(), 1, &self.1, null(), gate.is_some().into(), list, event)))
    }

    fn signal(&self, gate: Option<&Event>) -> Event {
        self.enqueue(c"clEnqueueSignalSemaphoresKHR", gate)
    }

    fn wait(&self, gate: Option<&Event>) -> Event {
        self.enqueue(c"clEnqueueWaitSemaphoresKHR", gate)
    }

    fn payload(&self) -> u64 {
        let query = extension::<clGetSemaphoreInfoKHR_t>(self.0, c"clGetSemaphoreInfoKHR");
        info!(u64, query(self.1, CL_SEMAPHORE_PAYLOAD_KHR))
    }
}

impl Drop for Semaphore<'_> {
    fn drop(&mut self) {
        status!(extension::<clReleaseSemaphoreKHR_t>(self.0, c"clReleaseSemaphoreKHR")(self.1));
    }
}

fn orders_two_queues(cl: &Cl) {
    let (semaphore, gate) = (Semaphore::new(cl), cl.context.user_event());
    let (_signal, wait) = (semaphore.signal(Some(&gate)), semaphore.wait(None));
    assert!(wait.status() > CL_COMPLETE);
    gate.set(CL_COMPLETE);
    wait.wait();
    assert_eq!((wait.command_type(), semaphore.payload()), (CL_COMMAND_SEMAPHORE_WAIT_KHR, 0));
    semaphore.signal(None).wait();
    assert_eq!(semaphore.payload(), 1);
}

fn pairs_signals_and_waits_in_order(cl: &Cl) {
    cl.require_weft();
    let (semaphore, gates) = (Semaphore::new(cl), [cl.context.user_event(), cl.context.user_event()]);
    semaphore.signal(None).wait();
    let first = semaphore.wait(Some(&gates[0]));
    let (_signal, second) = (semaphore.signal(Some(&gates[1])), semaphore.wait(None));
    gates[0].set(CL_COMPLETE);
    first.wait();
    assert!(second.status() > CL_COMPLETE, "the second wait took the first signal");
    gates[1].set(CL_COMPLETE);
    second.wait();
}

fn a_failed_signal_fails_its_wait(cl: &Cl) {
    cl.require_weft();
    let (semaphore, gate) = (Semaphore::new(cl), cl.context.user_event());
    let (wait, _signal) = (semaphore.wait(None), semaphore.signal(Some(&gate)));
    gate.set(-1);
    expect!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &wait.raw()));
}
