//! Runs the user's program as if nothing stood between it and its caller.

use std::io;
use std::mem::MaybeUninit;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

/// Waits for `command`, and passes on to it the signals that other processes send to this one.
pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    let (mut awaited, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled before it is read. This process has no other thread.
    let (awaited, before) = unsafe {
        libc::sigemptyset(awaited.as_mut_ptr());
        for signal in [SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2] {
            libc::sigaddset(awaited.as_mut_ptr(), signal);
        }
        libc::sigprocmask(libc::SIG_BLOCK, awaited.as_ptr(), before.as_mut_ptr());
        // While it is ignored, a child's status is thrown away.
        libc::signal(SIGCHLD, libc::SIG_DFL);
        (awaited.assume_init(), before.assume_init())
    };
    // SAFETY: both calls are async-signal-safe.
    unsafe {
        command.pre_exec(move || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            libc::sigprocmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
            Ok(())
        })
    };
    let mut child = command.spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            stop_awaiting(&awaited, &before);
            return Ok(status);
        }
        let mut info = MaybeUninit::uninit();
        // SAFETY: `info` is filled when a signal is returned. The child is not reaped, so the id is still its own.
        unsafe {
            let signal = libc::sigwaitinfo(&awaited, info.as_mut_ptr());
            // What the terminal sends has reached the child too.
            if signal > 0 && signal != SIGCHLD && info.assume_init().si_code != libc::SI_KERNEL {
                libc::kill(child.id() as libc::pid_t, signal);
            }
        }
    }
}

/// Drops the signals that were meant for the child, and lets later ones interrupt the work on a report.
fn stop_awaiting(awaited: &libc::sigset_t, before: &libc::sigset_t) {
    let at_once = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: both sets are filled, and neither call needs its null argument.
    unsafe {
        while libc::sigtimedwait(awaited, std::ptr::null_mut(), &at_once) > 0 {}
        libc::sigprocmask(libc::SIG_SETMASK, before, std::ptr::null_mut());
    }
}

/// The status as a shell reports it.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)) as u8
}
