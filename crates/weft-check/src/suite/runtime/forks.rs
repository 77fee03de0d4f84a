//! A forked child has the CPU device, whatever the parent's other threads were doing.

use std::sync::atomic::{AtomicBool, Ordering};

use super::support::*;
use crate::prelude::*;

tests! {
    Process: works_after_a_fork, works_after_a_fork_amid_work, shared_objects_are_never_left_locked,
        a_first_launch_is_made_again, a_build_in_progress_has_failed, the_first_call_may_be_under_way;
}

fn open_for_forks() -> Cl {
    let cl = open_weft();
    cl.require_cpu();
    resolve_all();
    cl
}

fn in_child(work: impl FnOnce()) {
    // SAFETY: the child uses only this thread's own objects, and ends without returning.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(60);
            libc::_exit(std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err().into());
        }
        let mut status = -1;
        libc::waitpid(child, &mut status, 0);
        assert_eq!(status, 0, "the child's status");
    }
}

fn works_after_a_fork() {
    let cl = open_for_forks();
    let old = counter(&cl);
    count_to(&cl, &old, 100_000);
    let (busy, gate) = (cl.context.queue(cl.device, 0), cl.context.user_event());
    let pending = marker(&busy, &[&gate]);
    in_child(|| {
        count_to(&cl, &old, 100_000);
        let fresh = Cl::new(cl.device);
        let (kernel, count) = (fresh.kernel(&COUNT.replace("count", "unseen")), fresh.zeroed(1));
        kernel.set_args(&[&count]);
        count_to(&fresh, &(kernel, count), 50_000);
        expect!(CL_OUT_OF_RESOURCES, clFinish(busy.raw()));
        expect!(CL_OUT_OF_RESOURCES, clWaitForEvents(1, &pending.raw()));
    });
    gate.set(CL_COMPLETE);
    pending.wait();
    count_to(&cl, &old, 100_000);
}

/// Other threads build, load, launch and unload all the while, and the child has none of them to free a lock.
fn works_after_a_fork_amid_work() {
    let cl = open_for_forks();
    cl.require_no_sanitizer();
    let work = |cl: &Cl| count_to(cl, &counter(cl), 10_000);
    work(&cl);
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for name in ["one", "two"] {
            let (cl, done) = (Cl::new(cl.device), &done);
            scope.spawn(move || {
                let out = cl.zeroed::<i32>(1);
                while !done.load(Ordering::Relaxed) {
                    cl.run(&cl.kernel(&COUNT.replace("count", name)), 100, &[&out]);
                }
            });
        }
        let forks = scope.spawn(|| (0..100).for_each(|_| in_child(|| work(&Cl::new(cl.device))))).join();
        done.store(true, Ordering::Relaxed);
        forks.unwrap();
    });
}

/// Runs `check` in a thread of its own, and `work` again and again meanwhile.
fn amid(work: impl Fn(), check: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        let checker = scope.spawn(check);
        while !checker.is_finished() {
            work();
        }
    });
}

fn shared_objects_are_never_left_locked() {
    let cl = open_for_forks();
    let (program, count, done) = (cl.build(COUNT, ""), cl.zeroed::<i32>(1), cl.context.user_event());
    let kernel = program.kernel("count");
    cl.run(&kernel, 1, &[&count]);
    done.set(CL_COMPLETE);
    let (context, device, program, kernel, count, done) = (&cl.context, cl.device, &program, &kernel, &count, &done);
    let use_everything = move || {
        let (queue, mut mapped) = (context.queue(device, 0), null_mut());
        drop(program.kernel("count"));
        kernel.set_args(&[count]);
        raw!(clSVMFree(context.raw(), clSVMAlloc(context.raw(), 0, 64, 0)));
        for _ in 0..2 {
            mapped =
                create!(clEnqueueMapBuffer(queue.raw(), count.raw(), 1, CL_MAP_READ, 0, 4, 1, &done.raw(), null_mut()));
        }
        for _ in 0..2 {
            call!(clEnqueueUnmapMemObject(queue.raw(), count.raw(), mapped, 0, null(), null_mut()));
        }
        queue.launch(kernel, 1, &[done]).wait();
    };
    amid(use_everything, move || (0..300).for_each(|_| in_child(use_everything)));
}

/// Stops the process's compiler, so that whoever asks it waits until the result is dropped.
fn stop_compiler() -> impl Drop {
    struct Stopped(i32);
    impl Drop for Stopped {
        fn drop(&mut self) {
            raw!(libc::kill(self.0, libc::SIGCONT));
        }
    }
    let compiler = system::children()[0];
    raw!(libc::kill(compiler, libc::SIGSTOP));
    Stopped(compiler)
}

/// Whether some thread is waiting for the compiler's answer.
fn waits_for_compiler() -> bool {
    #[cfg(target_arch = "x86_64")]
    const POLLS: [libc::c_long; 2] = [libc::SYS_poll, libc::SYS_ppoll];
    // Under an emulator the system shows the call by its number on x86-64.
    #[cfg(target_arch = "aarch64")]
    const POLLS: [libc::c_long; 2] = [libc::SYS_ppoll, 271];
    let tasks = std::fs::read_dir("/proc/self/task").unwrap().flatten();
    let mut calls = tasks.filter_map(|task| std::fs::read_to_string(task.path().join("syscall")).ok());
    calls.any(|call| POLLS.iter().any(|number| call.starts_with(&format!("{number} "))))
}

/// In a further process without a cache, whose locks would make a child wait for its parent's compiler.
fn without_cache() -> Option<Cl> {
    let cl = open_for_forks();
    if role().is_none() {
        assert!(rerun("uncached").env("WEFT_CACHE_SIZE", "0").status().unwrap().success());
    }
    role().map(|_| cl)
}

fn a_first_launch_is_made_again() {
    let Some(cl) = without_cache() else { return };
    let (counter, queue) = (counter(&cl), cl.context.queue(cl.device, 0));
    std::thread::scope(|scope| {
        let _stopped = stop_compiler();
        scope.spawn(|| queue.launch(&counter.0, 100, &[]).wait());
        until(waits_for_compiler);
        in_child(|| count_to(&cl, &counter, 100));
    });
    assert_eq!(cl.read(&counter.1), [100]);
}

fn a_build_in_progress_has_failed() {
    extern "C" fn ignore(_: cl_program, _: *mut c_void) {}
    let Some(cl) = without_cache() else { return };
    let (_started_compiler, program) = (cl.build(COUNT, ""), cl.context.program(COUNT));
    let status = || info!(cl_int, clGetProgramBuildInfo(program.raw(), cl.device.raw(), CL_PROGRAM_BUILD_STATUS));
    let stopped = stop_compiler();
    call!(clBuildProgram(program.raw(), 0, null(), null(), Some(ignore), null_mut()));
    in_child(|| {
        assert_eq!(status(), CL_BUILD_ERROR);
        call!(clBuildProgram(program.raw(), 0, null(), null(), None, null_mut()));
        cl.run(&program.kernel("count"), 1, &[&cl.zeroed::<i32>(1)]);
    });
    drop(stopped);
    until(|| status() == CL_BUILD_SUCCESS);
}

/// The driver fills its once-only cells as it lists the devices and makes its first program.
fn the_first_call_may_be_under_way() {
    if role().is_none() {
        open_weft().require_cpu();
        return (0..10).for_each(|_| assert!(rerun("forker").status().unwrap().success()));
    }
    // The loader's own start is not the driver's to guard.
    Platform::all().unwrap();
    resolve_all();
    let work = || {
        let cl = open();
        count_to(&cl, &counter(&cl), 10);
    };
    std::thread::scope(|scope| {
        scope.spawn(work);
        (0..3).for_each(|_| in_child(work));
    });
}
