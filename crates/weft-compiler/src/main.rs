//! The compiler process. The driver starts it with one socket as its standard input and output.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::process::ExitCode;
use std::thread;

/// Clang and LLVM recurse over expressions and types. Untouched pages cost nothing.
const STACK_SIZE: usize = 256 << 20;

fn main() -> ExitCode {
    if std::env::args_os().len() > 1 || io::stdin().is_terminal() {
        eprintln!("weft-compiler is started by the driver. To compile a file, use `weft build`.");
        return ExitCode::from(2);
    }
    let status = match run() {
        Ok(()) => 0,
        Err(error) => {
            eprintln!("weft-compiler: {error}");
            1
        }
    };
    exit_now(status)
}

fn run() -> io::Result<()> {
    // SAFETY: no other thread runs yet, and nothing here owns a descriptor above 2. They are the host's, and
    // holding them would keep its pipes and locks open.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) };
    tune_allocator();
    let mut requests = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut responses = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    // SAFETY: both descriptors are open. From now on a stray print cannot damage a response.
    unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) };

    let responses_descriptor = responses.as_raw_fd();
    thread::Builder::new().stack_size(STACK_SIZE).spawn(move || {
        // SAFETY: this is the start of a thread with such a stack.
        unsafe { weft_compiler::clang::use_whole_stack(STACK_SIZE) };
        let served = weft_compiler::server::serve(&mut requests, &mut responses);
        exit_now(served.inspect_err(|error| eprintln!("weft-compiler: {error}")).map_or(1, |()| 0))
    })?;
    wait_for_hang_up(responses_descriptor)
}

/// Takes memory from the system in large steps and keeps some, since each request allocates much and frees it all.
fn tune_allocator() {
    let settings = [
        (libc::M_ARENA_MAX, 1),
        (libc::M_TOP_PAD, 8 << 20),
        (libc::M_MMAP_THRESHOLD, 16 << 20),
        (libc::M_TRIM_THRESHOLD, 64 << 20),
    ];
    for (setting, value) in settings {
        // SAFETY: `mallopt` takes any values, and no other thread runs yet.
        unsafe { libc::mallopt(setting, value) };
    }
}

/// Returns when nobody is left to read a response, so that a long compilation does not outlive its host.
fn wait_for_hang_up(descriptor: RawFd) -> io::Result<()> {
    // Hang-ups and errors are reported without being asked for.
    let mut watched = libc::pollfd { fd: descriptor, events: 0, revents: 0 };
    // SAFETY: `watched` is one valid entry.
    while unsafe { libc::poll(&mut watched, 1, -1) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(())
}

/// Skips LLVM's static destructors, which the other thread may race with.
fn exit_now(status: i32) -> ! {
    // SAFETY: nothing is buffered, so nothing is lost.
    unsafe { libc::_exit(status) }
}
