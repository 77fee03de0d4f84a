//! The compiler process: its failures are failed builds, and the host hardly notices it.

use std::fs;
use std::io::Read;
use std::os::fd::AsRawFd;
use std::time::Duration;

use super::{log_of, stored, storing};
use crate::prelude::*;

tests! {
    Process: a_killed_compiler_fails_one_build, limits_stop_an_endless_build, the_host_may_ignore_its_children,
        the_compiler_holds_no_descriptor_of_the_host, the_compiler_ends_with_the_host;
}

/// A source whose macros expand for longer than any limit.
fn endless() -> String {
    let doublings: String = (1..=60).map(|n| format!("#define A{n} A{0} A{0}\n", n - 1)).collect();
    format!("#define A0 x++;\n{doublings}kernel void k(int x) {{ A60 }}")
}

fn weft() -> Cl {
    let cl = open();
    cl.require_weft();
    cl
}

fn works(cl: &Cl, value: i32) {
    assert_eq!(stored(cl, &cl.build(&storing(value), "")), value);
}

/// The state letter and the parent of a process.
fn status_of(id: i32) -> Option<(char, u32)> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    Some((fields.next()?.chars().next()?, fields.next()?.parse().ok()?))
}

/// The living children of this process, which are all compilers.
fn compilers() -> Vec<i32> {
    let ids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    ids.filter(|&id| status_of(id).is_some_and(|(state, parent)| state != 'Z' && parent == std::process::id()))
        .collect()
}

fn wait_until(done: impl Fn() -> bool) {
    while !done() {
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Waits for a compiler that has spent a tenth of a second on [`endless`].
fn wait_for_work() {
    let ticks = |id| {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        stat.rsplit_once(") ")?.1.split(' ').nth(11)?.parse::<u64>().ok()
    };
    wait_until(|| compilers().into_iter().any(|id| ticks(id) >= Some(10)));
}

fn kill_compilers() {
    for id in compilers() {
        raw!(libc::kill(id, libc::SIGKILL));
    }
    wait_until(|| compilers().is_empty());
}

fn a_killed_compiler_fails_one_build() {
    let cl = weft();
    // Rust's own start-up ignores the signal, which would hide a write to a dead compiler.
    raw!(libc::signal(libc::SIGPIPE, libc::SIG_DFL));
    std::thread::scope(|scope| {
        let build = scope.spawn(|| cl.try_build(&endless(), "").unwrap_err());
        wait_for_work();
        kill_compilers();
        let error = build.join().unwrap();
        assert!(error.status == Status(CL_BUILD_PROGRAM_FAILURE) && error.log.contains("killed"), "{error}");
    });
    works(&cl, 1);
    kill_compilers();
    works(&cl, 2);
}

fn limits_stop_an_endless_build() {
    let cl = weft();
    let Some(limit) = role() else {
        log_of(rerun("time limit").env("WEFT_COMPILER_TIME_LIMIT", "0.2"));
        log_of(rerun("memory limit").env("WEFT_COMPILER_MEMORY_LIMIT", "10"));
        return;
    };
    let error = cl.try_build(&endless(), "").unwrap_err();
    assert!(error.log.contains(&limit), "{error}");
    assert!(compilers().is_empty());
}

fn the_host_may_ignore_its_children() {
    raw!(libc::signal(libc::SIGCHLD, libc::SIG_IGN));
    let cl = weft();
    works(&cl, 1);
    kill_compilers();
    works(&cl, 2);
    call!(clUnloadPlatformCompiler(cl.platform.raw()));
    wait_until(|| compilers().is_empty());
    works(&cl, 3);
}

fn the_compiler_holds_no_descriptor_of_the_host() {
    let cl = weft();
    let (mut reader, writer) = std::io::pipe().unwrap();
    raw!(libc::fcntl(writer.as_raw_fd(), libc::F_SETFD, 0));
    raw!(libc::fcntl(reader.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK));
    works(&cl, 1);
    drop(writer);
    assert_eq!(reader.read(&mut [0]).ok(), Some(0), "the pipe still has a writer");
}

fn the_compiler_ends_with_the_host() {
    let cl = weft();
    if role().is_none() {
        let log = log_of(&mut rerun("host"));
        let compiler = log.lines().last().unwrap().parse().unwrap();
        return wait_until(|| status_of(compiler).is_none_or(|(state, _)| state == 'Z'));
    }
    std::thread::spawn(move || cl.try_build(&endless(), "").is_ok());
    wait_for_work();
    eprintln!("{}", compilers()[0]);
}
