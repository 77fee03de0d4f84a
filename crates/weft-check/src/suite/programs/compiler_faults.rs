//! The compiler process: its failures are failed builds, and the host hardly notices it.

use std::fs;
use std::io::Read;
use std::os::fd::AsRawFd;

use super::{log_of, stored, storing};
use crate::prelude::system::children as compilers;
use crate::prelude::*;

tests! {
    Process: a_launch_without_code_is_refused, a_crash_on_vectors_leaves_the_scalar_path,
        a_killed_compiler_fails_one_build, limits_stop_an_endless_build, the_host_may_ignore_its_children,
        the_compiler_holds_no_descriptor_of_the_host, the_compiler_ends_with_the_host;
}

/// A source that takes time and memory without end. Each statement costs the parser half a MiB, so the limit on
/// macros comes long after any on memory.
fn endless() -> String {
    let doublings: String = (1..=60).map(|n| format!("#define A{n} A{0} A{0}\n", n - 1)).collect();
    format!("#define A0 {{ int a[] = {{ [65535] = x }}; }}\n{doublings}kernel void k(int x) {{ A60 }}")
}

fn works(cl: &Cl, value: i32) {
    assert_eq!(stored(cl, &cl.build(&storing(value), "")), value);
}

/// Waits for a compiler that has worked for a tenth of a second.
fn wait_for_work() {
    let ticks = |id| {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        stat.rsplit_once(") ")?.1.split(' ').nth(11)?.parse::<u64>().ok()
    };
    until(|| compilers().into_iter().any(|id| ticks(id) >= Some(10)));
}

fn kill_compilers(signal: i32) {
    for id in compilers() {
        raw!(libc::kill(id, signal));
    }
    until(|| compilers().is_empty());
}

fn a_killed_compiler_fails_one_build() {
    let cl = open_weft();
    // Rust's own start-up ignores the signal, which would hide a write to a dead compiler.
    raw!(libc::signal(libc::SIGPIPE, libc::SIG_DFL));
    raw!(libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }));
    for (signal, name) in [(libc::SIGKILL, "SIGKILL"), (libc::SIGABRT, "SIGABRT")] {
        std::thread::scope(|scope| {
            let build = scope.spawn(|| cl.try_build(&endless(), "").unwrap_err());
            wait_for_work();
            kill_compilers(signal);
            let error = build.join().unwrap();
            assert!(error.status == Status(CL_BUILD_PROGRAM_FAILURE) && error.log.contains(name), "{error}");
        });
        works(&cl, signal);
        kill_compilers(signal);
    }
    works(&cl, 2);
}

fn limits_stop_an_endless_build() {
    let cl = open_weft();
    let Some(limit) = role() else {
        log_of(rerun("time limit").env("WEFT_COMPILER_TIME_LIMIT", "0.5"));
        log_of(rerun("memory limit").env("WEFT_COMPILER_MEMORY_LIMIT", "200"));
        return;
    };
    let error = cl.try_build(&endless(), "").unwrap_err();
    assert!(error.status == Status(CL_BUILD_PROGRAM_FAILURE) && error.log.contains(&limit), "{error}");
    assert!(compilers().is_empty());
    // On a busy machine even this may pass the time limit.
    until(|| cl.try_build(&storing(limit.len()), "").is_ok());
}

/// The first process leaves the program in the cache, so the second needs the compiler only for the kernel's code.
fn a_launch_without_code_is_refused() {
    let cl = open_weft();
    let kernel = cl.kernel(&storing(1));
    if role().is_none() {
        let log = log_of(rerun("hurried").env("WEFT_COMPILER_TIME_LIMIT", "1e-9"));
        return assert!(log.contains("no code for kernel k") && log.contains("time limit"), "{log}");
    }
    let out = cl.zeroed::<i32>(1);
    kernel.set_args(&[&out]);
    assert_eq!(cl.queue.try_launch(&kernel, 1, &[]).err(), Some(Status(CL_OUT_OF_RESOURCES)));
    assert_eq!(cl.read(&out), [0]);
}

fn a_crash_on_vectors_leaves_the_scalar_path() {
    let cl = open_weft();
    cl.require_cpu();
    if role().is_none() {
        let log = log_of(rerun("host").env_remove("WEFT_LANES").env_remove("WEFT_SPECIALISE"));
        return assert!(log.contains("trying the scalar path") && log.contains("SIGKILL"), "{log}");
    }
    // Long enough for its code to take the compiler a second.
    let steps = "for (uint n = x % 3; n; n--) x += in[x % 64];".repeat(400);
    let kernel = cl.kernel(&format!(
        "kernel void k(global uint *out, global uint *in) {{ uint x = get_global_id(0); {steps} out[get_global_id(0)] = x; }}"
    ));
    kill_compilers(libc::SIGKILL);
    let (out, input) = (cl.zeroed::<u32>(64), random::<u32>(1, 64));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            wait_for_work();
            raw!(libc::kill(compilers()[0], libc::SIGKILL));
        });
        cl.run(&kernel, 64, &[&out, &cl.buffer(&input)]);
    });
    let step = |x: u32| (0..x % 3).fold(x, |x, _| x.wrapping_add(input[x as usize % 64]));
    assert_each(&cl.read(&out), |item| (0..400).fold(item as u32, |x, _| step(x)));
}

fn the_host_may_ignore_its_children() {
    raw!(libc::signal(libc::SIGCHLD, libc::SIG_IGN));
    let cl = open_weft();
    works(&cl, 1);
    kill_compilers(libc::SIGKILL);
    works(&cl, 2);
    call!(clUnloadPlatformCompiler(cl.platform.raw()));
    until(|| compilers().is_empty());
    works(&cl, 3);
}

fn the_compiler_holds_no_descriptor_of_the_host() {
    let cl = open_weft();
    let (mut reader, writer) = std::io::pipe().unwrap();
    raw!(libc::fcntl(writer.as_raw_fd(), libc::F_SETFD, 0));
    raw!(libc::fcntl(reader.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK));
    works(&cl, 1);
    drop(writer);
    assert_eq!(reader.read(&mut [0]).ok(), Some(0), "the pipe still has a writer");
}

fn the_compiler_ends_with_the_host() {
    let cl = open_weft();
    if role().is_none() {
        let log = log_of(&mut rerun("host"));
        let compiler = log.lines().last().unwrap().parse().unwrap();
        return until(|| system::parent_of(compiler).is_none());
    }
    std::thread::spawn(move || cl.try_build(&endless(), "").is_ok());
    wait_for_work();
    eprintln!("{}", compilers()[0]);
}
