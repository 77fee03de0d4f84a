//! The order of commands, which the card keeps by itself.
//!
//! These also run on the stand-in for NVIDIA's libraries, which knows the kernels by their names.

use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::mpsc::channel;

use super::require_weft_gpu;
use crate::prelude::*;
use crate::suite::runtime::support::{OUT_OF_ORDER, barrier, enqueued, marker, on_status};

tests! {
    Host: a_chain_through_several_queues, a_join_of_an_out_of_order_queue, the_card_waits_for_another_queue,
        an_out_of_order_queue_overlaps, a_small_read_holds_up_nothing, copies_see_earlier_reads_of_their_memory,
        repeated_sequences_keep_their_arguments, launches_start_without_a_flush, new_buffers_hold_their_contents,
        an_event_ends_before_later_work, maps_hold_up_nothing, a_callback_may_block_on_its_own_queue,
        a_skipped_command_keeps_its_place, a_fault_fails_the_other_queues_dependents, times_follow_wait_lists;
}

const AFFINE: &str =
    "kernel void affine(global uint *x, uint n) { x[get_global_id(0)] = x[get_global_id(0)] * 3 + n; }";
const AWAIT_GATE: &str = "kernel void await_gate(global atomic_int *gate, global int *out) {
    int value;
    while (!(value = atomic_load_explicit(gate, memory_order_acquire, memory_scope_all_devices))) {}
    *out = value;
}";
const WORDS: usize = 64;

/// A buffer whose value tells the order of the steps that ran on it, and what that value should be.
struct Tally {
    kernel: Kernel,
    buffer: Buffer<u32>,
    expected: u32,
}

impl Tally {
    /// It runs once, since loading a kernel may wait for the card.
    fn new(cl: &Cl) -> Self {
        let mut tally = Self { kernel: cl.kernel(AFFINE), buffer: cl.zeroed(WORDS), expected: 0 };
        tally.step(&cl.queue, 1, &[]).wait();
        tally
    }

    fn prepare(&mut self, n: u32) {
        self.expected = self.expected.wrapping_mul(3).wrapping_add(n);
        self.kernel.set_args(&[&self.buffer, &n]);
    }

    fn step(&mut self, queue: &Queue, n: u32, after: &[&Event]) -> Event {
        self.prepare(n);
        queue.launch(&self.kernel, WORDS, after)
    }

    fn step_without_event(&mut self, queue: &Queue, n: u32) {
        self.prepare(n);
        launch_without_event(queue, &self.kernel, WORDS);
    }

    fn check(&self, cl: &Cl) {
        assert_same(&cl.read(&self.buffer), &[self.expected; WORDS]);
    }
}

fn launch_without_event(queue: &Queue, kernel: &Kernel, size: usize) {
    call!(clEnqueueNDRangeKernel(queue.raw(), kernel.raw(), 1, null(), &size, null(), 0, null(), null_mut()));
}

fn shared_word(cl: &Cl) -> &'static AtomicI32 {
    let flags = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
    let pointer = raw!(clSVMAlloc(cl.context.raw(), flags, 4, 0)).cast::<i32>();
    if pointer.is_null() {
        skip("needs atomics on shared virtual memory");
    }
    // SAFETY: the allocation is aligned, is never freed, and is used only through atomics.
    let word = unsafe { AtomicI32::from_ptr(pointer) };
    word.store(0, Ordering::SeqCst);
    word
}

/// A kernel that keeps its stream busy until the host opens the gate.
struct Gate {
    word: &'static AtomicI32,
    kernel: Kernel,
    out: Buffer<i32>,
}

impl Gate {
    fn new(cl: &Cl) -> Self {
        require_weft_gpu(cl);
        let gate = Self { word: shared_word(cl), kernel: cl.kernel(AWAIT_GATE), out: cl.zeroed(1) };
        gate.kernel.set_args(&[&Svm(gate.word.as_ptr()), &gate.out]);
        gate
    }

    fn block(&self, queue: &Queue) -> Event {
        queue.launch(&self.kernel, 1, &[])
    }

    fn open(&self) {
        self.word.store(42, Ordering::SeqCst);
    }
}

/// Starts a copy between the start of `buffer` and `host`.
fn read<T: Plain>(queue: &Queue, buffer: &Buffer<T>, host: *mut [T], after: &[&Event]) -> Event {
    let (queue, size) = (queue.raw(), host.len() * size_of::<T>());
    enqueued(after, |count, list, event| {
        call!(clEnqueueReadBuffer(queue, buffer.raw(), CL_FALSE, 0, size, host.cast(), count, list, event));
    })
}

fn write<T: Plain>(queue: &Queue, buffer: &Buffer<T>, host: *const [T], after: &[&Event]) -> Event {
    let (queue, size) = (queue.raw(), host.len() * size_of::<T>());
    enqueued(after, |count, list, event| {
        call!(clEnqueueWriteBuffer(queue, buffer.raw(), CL_FALSE, 0, size, host.cast(), count, list, event));
    })
}

fn a_chain_through_several_queues(cl: &Cl) {
    let (mut tally, mut rng) = (Tally::new(cl), Rng::with_seed(1));
    let queues = [0, 0, OUT_OF_ORDER].map(|properties| cl.context.queue(cl.device, properties));
    let (mut events, mut host) = (vec![marker(&cl.queue, &[])], [0; WORDS]);
    for n in 0..1500 {
        let [queue, other] = [(); 2].map(|()| &queues[rng.usize(..queues.len())]);
        let after = [&events[events.len() - 1]];
        let event = match rng.u8(..8) {
            0 => marker(queue, &after),
            1 => {
                barrier(queue, &after);
                tally.step_without_event(queue, n);
                marker(queue, &[])
            }
            2 => write(other, &tally.buffer, &raw const host, &[&read(queue, &tally.buffer, &raw mut host, &after)]),
            _ => tally.step(queue, n, &after),
        };
        events.push(event);
        if rng.u8(..64) == 0 {
            let awaited = events.len() - rng.usize(1..=events.len().min(8));
            events[awaited].wait();
            assert!(events[..awaited].iter().all(|event| event.status() == CL_COMPLETE), "an event ended too soon");
        }
    }
    events[events.len() - 1].wait();
    tally.check(cl);
}

fn a_join_of_an_out_of_order_queue(cl: &Cl) {
    let (queue, mut tallies) = (cl.context.queue(cl.device, OUT_OF_ORDER), [(); 6].map(|()| Tally::new(cl)));
    for round in 0..100 {
        tallies.rotate_left(1);
        tallies.iter_mut().for_each(|tally| tally.step_without_event(&queue, round));
        call!(clEnqueueBarrierWithWaitList(queue.raw(), 0, null(), null_mut()));
    }
    barrier(&cl.queue, &[&marker(&queue, &[])]);
    tallies.iter().for_each(|tally| tally.check(cl));
}

/// A command that is still `CL_QUEUED` waits on the host.
fn the_card_waits_for_another_queue(cl: &Cl) {
    let (gate, mut tally, other) = (Gate::new(cl), Tally::new(cl), cl.context.queue(cl.device, 0));
    gate.block(&cl.queue);
    tally.step_without_event(&cl.queue, 5);
    barrier(&other, &[&marker(&cl.queue, &[])]);
    let across = tally.step(&other, 6, &[]);
    let back = tally.step(&cl.queue, 7, &[&across]);
    assert_eq!([across.status(), back.status()], [CL_SUBMITTED; 2]);
    gate.open();
    tally.check(cl);
}

fn an_out_of_order_queue_overlaps(cl: &Cl) {
    let (gate, mut tally, queue) = (Gate::new(cl), Tally::new(cl), cl.context.queue(cl.device, OUT_OF_ORDER));
    let blocked = gate.block(&queue);
    tally.step(&queue, 5, &[]).wait();
    assert_ne!(blocked.status(), CL_COMPLETE);
    gate.open();
    queue.finish();
    tally.check(cl);
}

fn a_small_read_holds_up_nothing(cl: &Cl) {
    let (gate, mut tally, mut result) = (Gate::new(cl), Tally::new(cl), [0]);
    gate.block(&cl.queue);
    let copy = read(&cl.queue, &gate.out, &raw mut result, &[]);
    assert_eq!(tally.step(&cl.queue, 5, &[]).status(), CL_SUBMITTED);
    gate.open();
    copy.wait();
    assert_eq!(result, [42]);
}

fn maps_hold_up_nothing(cl: &Cl) {
    for flags in [CL_MEM_READ_WRITE, CL_MEM_ALLOC_HOST_PTR] {
        let (gate, mut tally, queue) = (Gate::new(cl), Tally::new(cl), cl.queue.raw());
        tally.buffer =
            Buffer::from_mem(Mem::own(create!(clCreateBuffer(cl.context.raw(), flags, 4 * WORDS, null_mut()))));
        cl.write(&tally.buffer, &[0; WORDS]);
        let buffer = tally.buffer.raw();
        let map = |blocking, flags| {
            create!(clEnqueueMapBuffer(queue, buffer, blocking, flags, 0, 4 * WORDS, 0, null(), null_mut()))
        };
        let unmap = |pointer| call!(clEnqueueUnmapMemObject(queue, buffer, pointer, 0, null(), null_mut()));
        let written = map(CL_TRUE, CL_MAP_WRITE);
        // SAFETY: the mapping has this size.
        unsafe { written.cast::<[u32; WORDS]>().write([7; WORDS]) };
        tally.expected = 7;

        gate.block(&cl.queue);
        unmap(written);
        tally.step(&cl.queue, 5, &[]);
        unmap(map(CL_FALSE, CL_MAP_READ | CL_MAP_WRITE));
        tally.step(&cl.queue, 6, &[]);
        let seen = map(CL_FALSE, CL_MAP_READ);
        assert_eq!(marker(&cl.queue, &[]).status(), CL_SUBMITTED);
        gate.open();
        cl.queue.finish();
        // SAFETY: the mapping has this size, and is complete.
        assert_eq!(unsafe { seen.cast::<[u32; WORDS]>().read() }, [tally.expected; WORDS]);
        unmap(seen);
    }
}

/// Reads and writes of all sizes share one piece of the host's memory. Nothing waits until a round is over.
fn copies_see_earlier_reads_of_their_memory(cl: &Cl) {
    const SIZE: usize = 400_000;
    // Copies take other paths once a kernel is loaded.
    let (_kernel, mut rng) = (Tally::new(cl), Rng::with_seed(2));
    let mut models = [1, 2, 3].map(|seed| random::<u8>(seed, SIZE));
    let buffers = models.each_ref().map(|bytes| cl.buffer(bytes));
    let (mut host, mut host_model) = (vec![0; SIZE], vec![0; SIZE]);
    for _round in 0..30 {
        for _ in 0..12 {
            let size = [4, 12, 33, 64, 5000, 100_000, 300_000][rng.usize(..7)];
            let (which, start) = (rng.usize(..3), [0, 4, 9, 32, 4000, 99_990][rng.usize(..6)]);
            let (queue, buffer, blocking) = (cl.queue.raw(), buffers[which].raw(), cl_bool::from(rng.u8(..6) == 0));
            let pointer = host.as_mut_ptr().wrapping_add(start).cast();
            if rng.bool() {
                call!(clEnqueueReadBuffer(queue, buffer, blocking, 0, size, pointer, 0, null(), null_mut()));
                host_model[start..][..size].copy_from_slice(&models[which][..size]);
            } else {
                call!(clEnqueueWriteBuffer(queue, buffer, blocking, 0, size, pointer, 0, null(), null_mut()));
                models[which][..size].copy_from_slice(&host_model[start..][..size]);
            }
        }
        cl.queue.finish();
        assert!(host == host_model, "the host's memory is wrong");
        assert!(buffers.iter().zip(&models).all(|(buffer, model)| cl.read(buffer) == *model), "a buffer is wrong");
    }
}

fn repeated_sequences_keep_their_arguments(cl: &Cl) {
    let mut tallies = [(); 3].map(|()| Tally::new(cl));
    for round in 0..600 {
        let sequence: &[usize] = if round % 50 < 47 { &[0, 1, 2, 1, 0] } else { &[0, 1, 1] };
        for (place, &which) in sequence.iter().enumerate() {
            tallies[which].step_without_event(&cl.queue, if place % 2 == 0 { round } else { 7 });
            // As a copy of a queue does in C++.
            call!(clRetainCommandQueue(cl.queue.raw()));
            call!(clReleaseCommandQueue(cl.queue.raw()));
        }
        match round % 200 {
            199 => tallies.iter().for_each(|tally| tally.check(cl)),
            0..100 => call!(clFlush(cl.queue.raw())),
            _ => {}
        }
    }
}

/// Each burst ends where the others went on, so its last launches are held back for more.
fn launches_start_without_a_flush(cl: &Cl) {
    require_weft_gpu(cl);
    let (kernel, word, mut expected) = (cl.kernel(AFFINE), shared_word(cl), 0_i32);
    kernel.set_args(&[&Svm(word.as_ptr()), &1_u32]);
    for burst in 400..404 {
        for _ in 0..burst {
            launch_without_event(&cl.queue, &kernel, 1);
            expected = expected.wrapping_mul(3).wrapping_add(1);
        }
        until(|| word.load(Ordering::SeqCst) == expected);
    }
}

fn new_buffers_hold_their_contents(cl: &Cl) {
    let (kernel, queues) = (cl.kernel(AFFINE), [(); 2].map(|()| cl.context.queue(cl.device, 0)));
    for (value, queue) in (0..200_u32).zip(queues.iter().cycle()) {
        // The first one's memory is used again at once.
        drop(cl.buffer(&[u32::MAX; WORDS]));
        let buffer = cl.buffer(&[value; WORDS]);
        kernel.set_args(&[&buffer, &1_u32]);
        queue.launch(&kernel, WORDS, &[]).wait();
        assert_eq!(cl.read(&buffer), [3 * value + 1; WORDS]);
    }
}

/// The program keeps the event, or leaves it to a callback.
fn an_event_ends_before_later_work(cl: &Cl) {
    let (gate, mut tally, (sender, receiver)) = (Gate::new(cl), Tally::new(cl), channel());
    for keeps_event in [true, false] {
        gate.word.store(0, Ordering::SeqCst);
        (0..100).for_each(|n| tally.step_without_event(&cl.queue, n));
        let (event, sender) = (tally.step(&cl.queue, 5, &[]), sender.clone());
        if keeps_event {
            gate.block(&cl.queue);
            event.wait();
        } else {
            on_status(&event, CL_COMPLETE, move |status| sender.send(status).unwrap());
            drop(event);
            gate.block(&cl.queue);
            assert_eq!(receiver.recv(), Ok(CL_COMPLETE));
        }
        gate.open();
        tally.check(cl);
    }
}

/// The callback runs on Weft's own thread, or on the host's that waits.
fn a_callback_may_block_on_its_own_queue(cl: &Cl) {
    cl.require_weft();
    let mut tally = Tally::new(cl);
    for host_waits in [false, true, false, true] {
        let (start, (sender, receiver)) = (cl.context.user_event(), channel());
        let event = tally.step(&cl.queue, 5, &[&start]);
        let (queue, buffer) = (cl.queue.raw() as usize, tally.buffer.raw() as usize);
        on_status(&event, CL_COMPLETE, move |_| {
            let (queue, buffer, mut first) = (queue as cl_command_queue, buffer as cl_mem, 0_u32);
            call!(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, (&raw mut first).cast(), 0, null(), null_mut()));
            call!(clFinish(queue));
            sender.send(first).unwrap();
        });
        tally.step(&cl.queue, 6, &[]);
        start.set(CL_COMPLETE);
        if host_waits {
            cl.queue.finish();
        }
        assert_eq!(receiver.recv(), Ok(tally.expected));
    }
}

/// A barrier whose wait list failed still keeps later commands behind those before it.
fn a_skipped_command_keeps_its_place(cl: &Cl) {
    let (gate, mut tally, queue) = (Gate::new(cl), Tally::new(cl), cl.context.queue(cl.device, OUT_OF_ORDER));
    let failed = cl.context.user_event();
    failed.set(-1);
    let first = tally.step(&queue, 5, &[&gate.block(&cl.queue)]);
    let skipped = barrier(&queue, &[&first, &failed]);
    let second = tally.step(&queue, 6, &[]);
    assert!(second.status() > CL_COMPLETE);
    gate.open();
    second.wait();
    assert_eq!(skipped.status(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    tally.check(cl);
}

fn a_fault_fails_the_other_queues_dependents(cl: &Cl) {
    let (gate, mut tally, other) = (Gate::new(cl), Tally::new(cl), cl.context.queue(cl.device, 0));
    let wild = cl.kernel("kernel void wild(ulong address) { *(global int *)address = 1; }");
    wild.set_args(&[&(shared_word(cl).as_ptr() as u64)]);
    cl.queue.launch(&wild, 1, &[]).wait();
    wild.set_args(&[&256_u64]);
    gate.block(&cl.queue);
    let fault = cl.queue.launch(&wild, 1, &[]);
    let (dependent, mut host) = (tally.step(&other, 5, &[&fault]), [9; WORDS]);
    let copy = read(&other, &tally.buffer, &raw mut host, &[&dependent]);
    let (sender, receiver) = channel();
    on_status(&copy, CL_COMPLETE, move |status| sender.send(status).unwrap());
    gate.open();
    assert!(receiver.recv().unwrap() < 0);
    assert!(status!(clFinish(other.raw())).result().is_err() && status!(clFinish(cl.queue.raw())).result().is_err());
    assert_eq!((fault.status(), dependent.status() < 0, host), (CL_OUT_OF_RESOURCES, true, [9; WORDS]));
}

fn times_follow_wait_lists(cl: &Cl) {
    let mut tally = Tally::new(cl);
    let queues = [(); 2].map(|()| cl.context.queue(cl.device, CL_QUEUE_PROFILING_ENABLE));
    let mut events = vec![tally.step(&queues[1], 1, &[])];
    for (n, queue) in (0..50).zip(queues.iter().cycle()) {
        events.push(tally.step(queue, n, &[&events[n as usize]]));
    }
    events[50].wait();
    let time = |event: &Event, name| {
        read_info::<u64>(|size, value, size_out| {
            raw!(clGetEventProfilingInfo(event.raw(), name, size, value, size_out))
        })
    };
    let stages = [CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END];
    let times: Vec<_> = events.iter().flat_map(|event| stages.map(|name| time(event, name).unwrap())).collect();
    assert!(times.is_sorted(), "{times:?}");
}
