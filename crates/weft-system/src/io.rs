//! Files and sockets, used in ways that raise no signal in the host and share no lock with it.

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::retry_on_intr;
use rustix::process::{Resource, getrlimit};

/// Writes to standard error, if it can. Rust's own stream has a lock, which a forked child may find held.
pub fn write_to_stderr(text: &str) {
    let mut rest = text.as_bytes();
    while !rest.is_empty()
        && let Ok(written @ 1..) = retry_on_intr(|| rustix::io::write(rustix::stdio::stderr(), rest))
    {
        rest = &rest[written..];
    }
}

/// A file in memory. `name` is what `/proc` shows.
pub fn anonymous_file(name: &CStr) -> io::Result<File> {
    Ok(memfd_create(name, MemfdFlags::CLOEXEC)?.into())
}

/// The size past which writing a file raises `SIGXFSZ`.
pub fn largest_file() -> u64 {
    getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX)
}

/// Like a write, which would raise `SIGPIPE` if the other end has gone.
pub fn send(socket: impl AsFd, bytes: &[u8]) -> io::Result<usize> {
    Ok(rustix::net::send(socket, bytes, rustix::net::SendFlags::NOSIGNAL)?)
}

#[derive(Clone, Copy)]
pub enum Readiness {
    Readable,
    Writable,
}

/// Waits for `timeout` at most, and says whether `socket` became ready or was closed.
pub fn wait_until(socket: impl AsFd, readiness: Readiness, timeout: Duration) -> bool {
    let events = match readiness {
        Readiness::Readable => PollFlags::IN,
        Readiness::Writable => PollFlags::OUT,
    };
    poll(&mut [PollFd::new(&socket, events)], Timespec::try_from(timeout).ok().as_ref()).is_ok_and(|ready| ready > 0)
}

/// Locks one byte against every other opening of the file, in this process too, or fails with `WouldBlock`.
pub fn try_lock_byte(file: &File, offset: u64) -> io::Result<()> {
    set_lock(file, offset, libc::F_WRLCK)
}

pub fn unlock_byte(file: &File, offset: u64) -> io::Result<()> {
    set_lock(file, offset, libc::F_UNLCK)
}

fn set_lock(file: &File, offset: u64, kind: i32) -> io::Result<()> {
    let (l_type, l_whence) = (kind as i16, libc::SEEK_SET as i16);
    let range = libc::flock { l_type, l_whence, l_start: offset as i64, l_len: 1, l_pid: 0 };
    // SAFETY: the descriptor is open, and this command takes one such record.
    match unsafe { libc::fcntl(file.as_raw_fd(), libc::F_OFD_SETLK, &range) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
