//! Copies and fills of the sizes and shapes for which the GPU has paths of its own.

use crate::prelude::*;

tests! {
    Host: large_copies_of_odd_size, fills_of_every_alignment, a_read_does_not_block_its_caller;
}

fn large_copies_of_odd_size(cl: &Cl) {
    for size in [(2 << 20) + 1, (19 << 20) + 77] {
        let (bytes, buffer) = (random::<u8>(1, size), cl.zeroed(size));
        cl.write(&buffer, &bytes);
        assert!(cl.read(&buffer) == bytes, "{size} bytes changed on their way");
    }
}

fn fills_of_every_alignment(cl: &Cl) {
    for length in [1, 2, 4, 8, 16, 32, 64, 128] {
        let (pattern, buffer) = (random::<u8>(2, length), cl.zeroed::<u8>(1003 * length));
        let (queue, mem, bytes) = (cl.queue.raw(), buffer.raw(), pattern.as_ptr().cast());
        let event = Event::of(|event| {
            call!(clEnqueueFillBuffer(queue, mem, bytes, length, length, 1001 * length, 0, null(), event));
        });
        event.wait();
        assert_each(&cl.read(&buffer), |at| if (1..1002).contains(&(at / length)) { pattern[at % length] } else { 0 });
    }
}

/// The kernel ends only when the host lets it, after the read was enqueued.
fn a_read_does_not_block_its_caller(cl: &Cl) {
    cl.require_weft();
    if cl.device.info::<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_ATOMICS == 0 {
        skip("needs atomics on shared virtual memory");
    }
    let flags = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
    let pointer = raw!(clSVMAlloc(cl.context.raw(), flags, 4, 0)).cast::<i32>();
    assert!(!pointer.is_null());
    // SAFETY: the allocation is aligned, is never freed, and is used only through atomics.
    let gate = unsafe { std::sync::atomic::AtomicI32::from_ptr(pointer) };
    gate.store(0, std::sync::atomic::Ordering::SeqCst);
    let kernel = cl.kernel(
        "kernel void await(global atomic_int *gate, global int *out) {
            while (!(*out = atomic_load_explicit(gate, memory_order_acquire, memory_scope_all_devices))) {}
        }",
    );
    let (out, mut result) = (cl.zeroed::<i32>(1), 0);
    kernel.set_args(&[&Svm(pointer), &out]);
    cl.queue.launch(&kernel, 1, &[]);
    let behind = cl.queue.launch(&kernel, 1, &[]);
    assert!(behind.status() >= CL_SUBMITTED, "a launch counts as running before its turn");
    let to = (&raw mut result).cast();
    call!(clEnqueueReadBuffer(cl.queue.raw(), out.raw(), CL_FALSE, 0, 4, to, 0, null(), null_mut()));
    gate.store(42, std::sync::atomic::Ordering::SeqCst);
    cl.queue.finish();
    assert_eq!(result, 42);
}
