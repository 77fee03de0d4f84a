//! What goes wrong on the card reaches the host as an error code.

use super::{cpu_of, require_weft_gpu};
use crate::prelude::*;

tests! {
    Host: a_wild_store_fails_its_event, a_full_card_refuses_and_recovers, an_event_that_nobody_sets_fails_the_launch,
        a_forked_child_is_refused;
    Process: exit_waits_for_the_drivers_compiler;
}

fn a_wild_store_fails_its_event(cl: &Cl) {
    require_weft_gpu(cl);
    let kernel = cl.kernel("kernel void wild(ulong address) { *(global int *)address = 1; }");
    kernel.set_args(&[&256_u64]);
    let event = cl.queue.launch(&kernel, 1, &[]);
    expect!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &event.raw()));
    assert_eq!(event.status(), CL_OUT_OF_RESOURCES);

    let cpu = Cl::new(cpu_of(cl.platform));
    let out = cpu.zeroed::<i32>(1);
    cpu.run(&cpu.kernel("kernel void tame(global int *out) { *out = 7; }"), 1, &[&out]);
    assert_eq!(cpu.read(&out), [7]);
}

fn a_full_card_refuses_and_recovers(cl: &Cl) {
    require_weft_gpu(cl);
    let size = cl.device.info::<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) as usize;
    let total = cl.device.info::<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) as usize;
    let take = || -> Result<Mem, Status> {
        let mem = Mem::own(try_create!(clCreateBuffer(cl.context.raw(), CL_MEM_READ_WRITE, size, null_mut()))?);
        let (queue, byte) = (cl.queue.raw(), [1_u8].as_ptr().cast());
        status!(clEnqueueWriteBuffer(queue, mem.raw(), CL_TRUE, 0, 1, byte, 0, null(), null_mut())).result()?;
        Ok(mem)
    };
    let too_many: Result<Vec<_>, _> = (0..=total / size).map(|_| take()).collect();
    assert_eq!(too_many.err(), Some(Status(CL_MEM_OBJECT_ALLOCATION_FAILURE)));
    assert_eq!(cl.read(&cl.buffer(&[1, 2, 3])), [1, 2, 3]);
}

fn an_event_that_nobody_sets_fails_the_launch(cl: &Cl) {
    require_weft_gpu(cl);
    let _default = cl.default_device_queue();
    let kernel = cl.kernel(
        "kernel void stuck() {
            clk_event_t never = create_user_event();
            enqueue_marker(get_default_queue(), 1, &never, NULL);
        }",
    );
    let event = cl.queue.launch(&kernel, 1, &[]);
    expect!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &event.raw()));
}

fn a_forked_child_is_refused(cl: &Cl) {
    require_weft_gpu(cl);
    let buffer = cl.buffer(&[5]);
    // SAFETY: the child makes one OpenCL call and ends without unwinding, and `status` is a live integer.
    let status = unsafe {
        let child = libc::fork();
        if child == 0 {
            let context = try_create!(clCreateContext(null(), 1, &cl.device.raw(), None, null_mut()));
            libc::_exit(i32::from(context != Err(Status(CL_DEVICE_NOT_AVAILABLE))));
        }
        let mut status = -1;
        libc::waitpid(child, &mut status, 0);
        status
    };
    assert_eq!((status, cl.read(&buffer)), (0, vec![5]));
}

/// Each further process exits at another point of a hot kernel's specialisation.
fn exit_waits_for_the_drivers_compiler() {
    let cl = open();
    require_weft_gpu(&cl);
    let Some(launches) = role() else {
        for launches in [300, 1000, 2000, 4000] {
            let status = rerun(&launches.to_string()).env("WEFT_CACHE_SIZE", "0").status().unwrap();
            assert!(status.success(), "after {launches} launches: {status}");
        }
        return;
    };
    let (kernel, x) = (cl.kernel("kernel void bend(global double *x) { *x = tgamma(sin(*x)); }"), cl.buffer(&[1.0]));
    (0..launches.parse().unwrap()).for_each(|_: u32| cl.run(&kernel, 1, &[&x]));
}
