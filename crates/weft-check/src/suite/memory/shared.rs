//! Shared virtual memory.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use super::support::*;
use crate::prelude::*;

tests! {
    Host: commands_wait_and_name_themselves, a_queued_free_calls_back, buffers_can_live_in_shared_memory,
        bad_shared_memory_calls;
    Kernel: kernels_walk_linked_lists, kernels_use_any_host_pointer, host_and_kernel_count_together;
}

fn require_svm(cl: &Cl, needed: cl_device_svm_capabilities) {
    if cl.device.try_info::<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES).unwrap_or(0) & needed != needed {
        skip(format_args!("needs the SVM capabilities {needed:#x}"));
    }
}

/// Coarse-grained unless `flags` says otherwise. It lasts as long as the process.
fn allocate(cl: &Cl, flags: cl_svm_mem_flags, size: usize) -> *mut c_void {
    require_svm(cl, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    let pointer = raw!(clSVMAlloc(cl.context.raw(), CL_MEM_READ_WRITE | flags, size, 0));
    assert!(!pointer.is_null() && pointer.addr().is_multiple_of(128), "clSVMAlloc gave {pointer:p}");
    pointer
}

fn commands_wait_and_name_themselves(cl: &Cl) {
    let (queue, filled, copied) = (cl.queue.raw(), allocate(cl, 0, 1024), allocate(cl, 0, 1024));
    for length in (0..8).map(|shift| 1 << shift) {
        let (gate, pattern) = (cl.context.user_event(), random::<u8>(length as u64, length));
        let fill = Event::of(|event| {
            call!(clEnqueueSVMMemFill(queue, filled, void(&pattern), length, 1024, 1, &gate.raw(), event))
        });
        let migrate = enqueue!(clEnqueueSVMMigrateMem(queue, 1, [filled.cast_const()].as_mut_ptr(), null(), 0));
        let copy = enqueue!(clEnqueueSVMMemcpy(queue, CL_FALSE, copied, filled, 1024));
        let map = enqueue!(clEnqueueSVMMap(queue, CL_FALSE, CL_MAP_READ, copied, 1024));
        call!(clFlush(queue));
        assert!(fill.status() > CL_RUNNING && map.status() > CL_RUNNING);
        gate.set(CL_COMPLETE);
        map.wait();
        assert_each(mapped::<u8>(copied, 1024), |i| pattern[i % length]);
        let unmap = enqueue!(clEnqueueSVMUnmap(queue, copied));
        assert_eq!(
            [fill, migrate, copy, map, unmap].map(|event| event.command_type()),
            [
                CL_COMMAND_SVM_MEMFILL,
                CL_COMMAND_SVM_MIGRATE_MEM,
                CL_COMMAND_SVM_MEMCPY,
                CL_COMMAND_SVM_MAP,
                CL_COMMAND_SVM_UNMAP
            ]
        );
    }
    let free = enqueue!(clEnqueueSVMFree(queue, 2, [filled, copied].as_mut_ptr(), None, null_mut()));
    free.wait();
    assert_eq!(free.command_type(), CL_COMMAND_SVM_FREE);
}

fn a_queued_free_calls_back(cl: &Cl) {
    extern "C" fn release(queue: cl_command_queue, count: cl_uint, pointers: *mut *mut c_void, seen: *mut c_void) {
        let context = info!(cl_context, clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT));
        let pointers = mapped::<*mut c_void>(pointers.cast(), count as usize);
        mapped(seen, 2).copy_from_slice(pointers);
        pointers.iter().for_each(|&pointer| raw!(clSVMFree(context, pointer)));
    }
    let (pointers, mut seen) = ([allocate(cl, 0, 16), allocate(cl, 0, 4 << 20)], [null_mut(); 2]);
    let (mut list, gate) = (pointers, cl.context.user_event());
    call!(clEnqueueSVMFree(
        cl.queue.raw(),
        2,
        list.as_mut_ptr(),
        Some(release),
        void_mut(&mut seen),
        1,
        &gate.raw(),
        null_mut()
    ));
    // The list is the application's again once the call has returned.
    std::hint::black_box(&mut list).fill(null_mut());
    gate.set(CL_COMPLETE);
    cl.queue.finish();
    assert_eq!(seen, pointers);
}

fn buffers_can_live_in_shared_memory(cl: &Cl) {
    let (context, pointer, mut got) = (cl.context.raw(), allocate(cl, 0, 400), [0u32; 100]);
    expect_create!(CL_INVALID_BUFFER_SIZE, clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 401, pointer));
    let buffer = Mem::own(create!(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 400, pointer)));
    assert_eq!(info!(cl_bool, clGetMemObjectInfo(buffer.raw(), CL_MEM_USES_SVM_POINTER)), CL_TRUE);
    let kernel = cl.kernel(
        "kernel void same(global uint *a, global uint *b) { a[get_global_id(0)] = get_global_id(0) + (a == b); }",
    );
    cl.run(&kernel, 100, &[&buffer, &Svm(pointer)]);
    enqueue!(clEnqueueSVMMemcpy(cl.queue.raw(), CL_TRUE, void_mut(&mut got), pointer, 400));
    assert_each(&got, |i| i as u32 + 1);
}

fn bad_shared_memory_calls(cl: &Cl) {
    let (context, queue, pointer) = (cl.context.raw(), cl.queue.raw(), allocate(cl, 0, 256));
    for (flags, size, alignment) in
        [(CL_MEM_SVM_ATOMICS, 8, 0), (CL_MEM_USE_HOST_PTR, 8, 0), (0, 0, 0), (0, usize::MAX, 0), (0, 8, 24)]
    {
        assert!(raw!(clSVMAlloc(context, flags, size, alignment)).is_null(), "{flags:#x}, {size}, {alignment}");
    }
    refused!(CL_MEM_COPY_OVERLAP, clEnqueueSVMMemcpy(queue, CL_TRUE, pointer, pointer.wrapping_byte_add(7), 8));
    refused!(CL_INVALID_VALUE, clEnqueueSVMMemcpy(queue, CL_TRUE, pointer, null(), 8));
    refused!(CL_INVALID_VALUE, clEnqueueSVMMemFill(queue, pointer.wrapping_byte_add(2), void(&[0u32]), 4, 8));
    refused!(CL_INVALID_VALUE, clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, pointer, 0));
    refused!(CL_INVALID_VALUE, clEnqueueSVMMigrateMem(queue, 1, [pointer.cast_const()].as_mut_ptr(), &257, 0));
}

const SUM_LISTS: &str = "typedef struct node { global struct node *next; ulong value; } node;
kernel void sum_lists(global ulong *sums, global node *heads) {
    ulong sum = 0;
    for (global node *at = heads + get_global_id(0); at; at = at->next) sum += at->value;
    sums[get_global_id(0)] = sum;
}";

/// Links each node to one at about half its index, and gives the sum along each list.
fn link(nodes: &mut [[u64; 2]]) -> Vec<u64> {
    let (start, mut sums) = (nodes.as_ptr() as u64, vec![0]);
    nodes[0] = [0, 0];
    for index in 1..nodes.len() as u64 {
        nodes[index as usize] = [start + 16 * (index / 2), index * index];
        sums.push(sums[index as usize / 2] + index * index);
    }
    sums
}

fn kernels_walk_linked_lists(cl: &Cl) {
    let (queue, nodes, sums) = (cl.queue.raw(), allocate(cl, 0, 16 * 333), cl.zeroed::<u64>(333));
    enqueue!(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, nodes, 16 * 333));
    let expected = link(mapped(nodes, 333));
    enqueue!(clEnqueueSVMUnmap(queue, nodes));
    cl.run(&cl.kernel(SUM_LISTS), 333, &[&sums, &Svm(nodes)]);
    assert_same(&cl.read(&sums), &expected);
}

fn kernels_use_any_host_pointer(cl: &Cl) {
    require_svm(cl, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);
    let (mut nodes, mut sums) = (vec![[0; 2]; 333], [0u64; 333]);
    let expected = link(&mut nodes);
    cl.run(&cl.kernel(SUM_LISTS), 333, &[&Svm(sums.as_mut_ptr()), &Svm(nodes.as_mut_ptr())]);
    assert_same(&sums, &expected);
}

fn host_and_kernel_count_together(cl: &Cl) {
    const ITEMS: u32 = 20_000;
    require_svm(cl, CL_DEVICE_SVM_ATOMICS);
    let pointer = allocate(cl, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 8);
    // SAFETY: the allocation is aligned, and both sides use only atomics on it.
    let [total, finished] = unsafe { &*pointer.cast::<[AtomicU32; 2]>() };
    [total, finished].iter().for_each(|counter| counter.store(0, SeqCst));
    let kernel = cl.kernel(
        "kernel void count(global atomic_uint *counters) {
            for (int i = 0; i < 2; i++)
                atomic_fetch_add_explicit(counters + i, 1, memory_order_acq_rel, memory_scope_all_svm_devices);
        }",
    );
    kernel.set_args(&[&Svm(pointer)]);
    cl.queue.launch(&kernel, ITEMS as usize, &[]);
    // After a flush the kernel must run with no further call.
    call!(clFlush(cl.queue.raw()));
    let mut by_host = 0u32;
    while finished.load(SeqCst) < ITEMS {
        total.fetch_add(1, SeqCst);
        by_host += 1;
        std::thread::yield_now();
    }
    assert_eq!(total.load(SeqCst), ITEMS + by_host);
    cl.queue.finish();
}
