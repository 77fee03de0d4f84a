//! Intel's unified shared memory.

use std::time::Duration;

use super::support::*;
use crate::prelude::*;

tests! {
    Host: unified_allocations_describe_themselves, unified_memory_reaches_kernels, any_alignment_is_given,
        a_pointer_may_be_one_past_the_end, a_blocking_free_hides_no_failure, a_blocking_free_ignores_other_commands,
        a_blocking_free_waits_for_every_kind_of_use, an_undeclared_use_outlives_a_blocking_free;
}

/// A host, a device and a shared allocation.
fn unified(cl: &Cl, size: usize) -> [*mut c_void; 3] {
    cl.require("cl_intel_unified_shared_memory");
    let on_host = extension::<clHostMemAllocINTEL_t>(cl, c"clHostMemAllocINTEL");
    let on_device = extension::<clDeviceMemAllocINTEL_t>(cl, c"clDeviceMemAllocINTEL");
    let shared = extension::<clSharedMemAllocINTEL_t>(cl, c"clSharedMemAllocINTEL");
    let (context, device) = (cl.context.raw(), cl.device.raw());
    expect_create!(CL_INVALID_BUFFER_SIZE, on_host(context, null(), 0, 0));
    expect_create!(CL_INVALID_VALUE, shared(context, device, null(), size, 24));
    [
        create!(on_host(context, null(), size, 0)),
        create!(on_device(context, device, null(), size, 64)),
        create!(shared(context, device, null(), size, 0)),
    ]
}

fn unified_allocations_describe_themselves(cl: &Cl) {
    let (context, pointers) = (cl.context.raw(), unified(cl, 100));
    let query = extension::<clGetMemAllocInfoINTEL_t>(cl, c"clGetMemAllocInfoINTEL");
    let free = extension::<clMemFreeINTEL_t>(cl, c"clMemFreeINTEL");
    let types = [CL_MEM_TYPE_HOST_INTEL, CL_MEM_TYPE_DEVICE_INTEL, CL_MEM_TYPE_SHARED_INTEL];
    for (pointer, memory_type) in pointers.into_iter().zip(types) {
        let last = pointer.wrapping_byte_add(99);
        assert_eq!(info!(cl_uint, query(context, last, CL_MEM_ALLOC_TYPE_INTEL)), memory_type);
        assert_eq!(info!(*mut c_void, query(context, last, CL_MEM_ALLOC_BASE_PTR_INTEL)), pointer);
        assert_eq!(info!(usize, query(context, last, CL_MEM_ALLOC_SIZE_INTEL)), 100);
        let device = info!(cl_device_id, query(context, last, CL_MEM_ALLOC_DEVICE_INTEL));
        assert_eq!(device, if memory_type == CL_MEM_TYPE_HOST_INTEL { null_mut() } else { cl.device.raw() });
        call!(free(context, pointer));
        assert_eq!(info!(cl_uint, query(context, last, CL_MEM_ALLOC_TYPE_INTEL)), CL_MEM_TYPE_UNKNOWN_INTEL);
        expect!(CL_INVALID_VALUE, free(context, pointer));
    }
}

/// The free waits for the kernel, but a failure is still that queue's to report.
fn a_blocking_free_hides_no_failure(cl: &Cl) {
    cl.require_weft();
    let (_queue, [host, ..]) = (cl.default_device_queue(), unified(cl, 4));
    let stuck = cl.kernel(
        "kernel void stuck(global int *unused) {
            clk_event_t never = create_user_event(), marker;
            enqueue_marker(get_default_queue(), 1, &never, &marker);
        }",
    );
    set_pointer(cl, &stuck, 0, host);
    cl.queue.launch(&stuck, 1, &[]);
    free_when_unused(cl, host);
    assert_ne!(status!(clFinish(cl.queue.raw())), Status(CL_SUCCESS));
    cl.queue.finish();
}

fn unified_memory_reaches_kernels(cl: &Cl) {
    let (queue, [host, device, shared]) = (cl.queue.raw(), unified(cl, 400));
    let fill = extension::<clEnqueueMemFillINTEL_t>(cl, c"clEnqueueMemFillINTEL");
    let copy = extension::<clEnqueueMemcpyINTEL_t>(cl, c"clEnqueueMemcpyINTEL");
    let values = random::<u32>(1, 100);
    mapped(host, 100).copy_from_slice(&values);
    assert_eq!(enqueue!(fill(queue, device, void(&[9u32]), 4, 400)).command_type(), CL_COMMAND_MEMFILL_INTEL);
    let kernel = cl.kernel(
        "kernel void mix_in(global uint *to, global uint *from) { to[get_global_id(0)] ^= from[get_global_id(0)]; }",
    );
    set_pointer(cl, &kernel, 0, device);
    set_pointer(cl, &kernel, 1, host);
    cl.queue.launch(&kernel, 100, &[]);
    let copied = enqueue!(copy(queue, CL_FALSE, shared, device, 400));
    free_when_unused(cl, device);
    assert_eq!((copied.command_type(), copied.status()), (CL_COMMAND_MEMCPY_INTEL, CL_COMPLETE));
    assert_each(mapped::<u32>(shared, 100), |i| values[i] ^ 9);
}

fn set_pointer(cl: &Cl, kernel: &Kernel, index: cl_uint, pointer: *mut c_void) {
    let set = extension::<clSetKernelArgMemPointerINTEL_t>(cl, c"clSetKernelArgMemPointerINTEL");
    call!(set(kernel.raw(), index, pointer));
}

fn free_when_unused(cl: &Cl, pointer: *mut c_void) {
    let free = extension::<clMemBlockingFreeINTEL_t>(cl, c"clMemBlockingFreeINTEL");
    call!(free(cl.context.raw(), pointer));
}

fn set_exec_info<T>(kernel: &Kernel, name: cl_uint, value: T) {
    call!(clSetKernelExecInfo(kernel.raw(), name, size_of::<T>(), void(&[value])));
}

fn any_alignment_is_given(cl: &Cl) {
    cl.require_weft();
    cl.require("cl_intel_unified_shared_memory");
    let on_host = extension::<clHostMemAllocINTEL_t>(cl, c"clHostMemAllocINTEL");
    let shared = extension::<clSharedMemAllocINTEL_t>(cl, c"clSharedMemAllocINTEL");
    let (context, device) = (cl.context.raw(), cl.device.raw());
    for (size, alignment) in [(10_000, 256), (10_000, 4096), (1, 1 << 16), (3 << 20, 4096), (3 << 20, 4 << 20)] {
        for pointer in [
            create!(on_host(context, null(), size, alignment)),
            create!(shared(context, device, null(), size, alignment)),
        ] {
            assert_eq!(pointer.addr() % alignment as usize, 0);
            mapped::<u8>(pointer, size).fill(1);
            free_when_unused(cl, pointer);
        }
    }
}

fn a_pointer_may_be_one_past_the_end(cl: &Cl) {
    let [begin, ..] = unified(cl, 400);
    let kernel = cl.kernel("kernel void k(global int *begin, global int *end) { while (begin != end) *begin++ = 5; }");
    set_pointer(cl, &kernel, 0, begin);
    set_pointer(cl, &kernel, 1, begin.wrapping_byte_add(400));
    cl.queue.launch(&kernel, 1, &[]).wait();
    assert_each(mapped::<i32>(begin, 100), |_| 5);
}

const FOLLOW: &str = "kernel void follow(global int *direct, ulong indirect) {
    if (direct) direct[-1] = 1;
    if (indirect) *(global int *)indirect = 2;
}";

/// A kernel that writes just before `direct`, and at `indirect`. Either may be null.
fn follower(cl: &Cl, direct: *mut c_void, indirect: *mut c_void) -> Kernel {
    let kernel = cl.kernel(FOLLOW);
    set_pointer(cl, &kernel, 0, direct);
    call!(clSetKernelArg(kernel.raw(), 1, 8, void(&[indirect])));
    kernel
}

fn a_blocking_free_ignores_other_commands(cl: &Cl) {
    cl.require_weft();
    let ([host, device, shared], [other, ..], gate) = (unified(cl, 64), unified(cl, 64), cl.context.user_event());
    let kernel = follower(cl, other.wrapping_byte_add(4), other);
    set_exec_info(&kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, other);
    cl.queue.launch(&kernel, 1, &[&gate]);
    free_when_unused(cl, shared);
    set_exec_info(&kernel, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL, CL_TRUE);
    cl.queue.launch(&kernel, 1, &[]);
    free_when_unused(cl, host);
    free_when_unused(cl, device);
    gate.set(CL_COMPLETE);
    cl.queue.finish();
    assert_eq!(mapped::<i32>(other, 1), [2]);
}

fn a_blocking_free_waits_for_every_kind_of_use(cl: &Cl) {
    cl.require_weft();
    let (queue, buffer) = (cl.queue.raw(), cl.zeroed::<i32>(16));
    let fill = extension::<clEnqueueMemFillINTEL_t>(cl, c"clEnqueueMemFillINTEL");
    let launch = |kernel: Kernel| cl.queue.launch(&kernel, 1, &[]);
    let declared = |pointer, declare: &dyn Fn(&Kernel)| {
        let kernel = follower(cl, null_mut(), pointer);
        declare(&kernel);
        launch(kernel)
    };
    let uses: [&dyn Fn(*mut c_void) -> Event; 6] = [
        &|pointer| enqueue!(fill(queue, pointer.wrapping_byte_add(8), void(&[9u32]), 4, 8)),
        &|pointer| enqueue!(clEnqueueReadBuffer(queue, buffer.raw(), CL_FALSE, 0, 64, pointer)),
        &|pointer| launch(follower(cl, pointer.wrapping_byte_add(64), null_mut())),
        &|pointer| declared(pointer, &|kernel| set_exec_info(kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, pointer)),
        &|pointer| declared(pointer, &|it| set_exec_info(it, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, CL_TRUE)),
        &|pointer| {
            let view = Mem::own(create!(clCreateBuffer(cl.context.raw(), CL_MEM_USE_HOST_PTR, 64, pointer)));
            enqueue!(clEnqueueCopyBuffer(queue, buffer.raw(), view.raw(), 0, 0, 64))
        },
    ];
    for (index, enqueue_use) in uses.into_iter().enumerate() {
        let ([host, ..], gate) = (unified(cl, 64), cl.context.user_event());
        call!(clEnqueueBarrierWithWaitList(queue, 1, &gate.raw(), null_mut()));
        let event = enqueue_use(host);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(Duration::from_millis(50));
                gate.set(CL_COMPLETE);
            });
            free_when_unused(cl, host);
            assert_eq!(event.status(), CL_COMPLETE, "use {index}");
        });
    }
}

/// The allocation is so large that the system would take it back at once.
fn an_undeclared_use_outlives_a_blocking_free(cl: &Cl) {
    cl.require_weft();
    cl.require_cpu();
    cl.require_no_sanitizer();
    let on_host = extension::<clHostMemAllocINTEL_t>(cl, c"clHostMemAllocINTEL");
    let (host, gate) = (create!(on_host(cl.context.raw(), null(), 64 << 20, 64 << 20)), cl.context.user_event());
    let launch = cl.queue.launch(&follower(cl, null_mut(), host), 1, &[&gate]);
    free_when_unused(cl, host);
    gate.set(CL_COMPLETE);
    launch.wait();
}
