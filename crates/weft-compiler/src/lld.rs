//! The linker, in process.

use std::ffi::c_char;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsFd, AsRawFd, FromRawFd};
use std::sync::{Mutex, PoisonError};

use crate::shim::{CommandLine, Sink};
use crate::{Error, Result};

#[expect(improper_ctypes, reason = "C++ never looks into the state of a sink")]
unsafe extern "C" {
    fn weft_lld_link(args: *const *const c_char, count: usize, log: Sink) -> bool;
}

/// lld keeps its state in globals.
static LLD: Mutex<()> = Mutex::new(());

/// Makes a shared object of one object file. An undefined symbol is an error, unless it is weak.
pub fn link_shared(object: &[u8], flags: &[&str]) -> Result<Vec<u8>> {
    let failed = |error: io::Error| Error::Internal(format!("cannot exchange code with lld: {error}"));
    let (input, mut linked) = (in_memory(object).map_err(failed)?, in_memory(&[]).map_err(failed)?);
    let path = format!("/proc/self/fd/{}", input.as_raw_fd());
    // Few segments make for few system calls in `dlopen`.
    let layout = ["--no-rosegment", "-znorelro", "-znoexecstack", "--hash-style=gnu", "--eh-frame-hdr"];
    let fixed = ["ld.lld", "-shared", "-zdefs", "-Bsymbolic", "--threads=1", "--build-id=fast", "-o", "-", &path];
    let command = CommandLine::new(fixed.into_iter().chain(layout).chain(flags.iter().copied()))?;

    let mut log = Vec::new();
    let _only_user = LLD.lock().unwrap_or_else(PoisonError::into_inner);
    let (args, count) = (command.pointers.as_ptr(), command.pointers.len());
    // lld replaces a named output by renaming a file beside it, so only standard output needs no directory.
    let stdout = io::stdout().as_fd().try_clone_to_owned().map_err(failed)?;
    make_stdout(&linked).map_err(failed)?;
    // SAFETY: the arguments outlive the call, and the lock keeps other threads out of lld.
    let succeeded = unsafe { weft_lld_link(args, count, Sink::new(&mut log)) };
    make_stdout(&stdout).map_err(failed)?;
    if !succeeded {
        return Err(Error::Internal(String::from_utf8_lossy(&log).into_owned()));
    }
    let mut shared = Vec::new();
    linked.rewind().and_then(|()| linked.read_to_end(&mut shared)).map_err(failed)?;
    Ok(shared)
}

fn make_stdout(file: &impl AsRawFd) -> io::Result<()> {
    // SAFETY: both descriptors are open, and standard output stays so.
    if unsafe { libc::dup2(file.as_raw_fd(), libc::STDOUT_FILENO) } < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

/// A file that needs no writable directory.
fn in_memory(contents: &[u8]) -> io::Result<File> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"weft-object".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, so nothing else owns it.
    let mut file = unsafe { File::from_raw_fd(descriptor) };
    file.write_all(contents)?;
    Ok(file)
}
