//! Watching processes, and giving this one less than the machine has.

use std::ffi::CString;
use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null;
use std::{fs, io};

use weft_client::raw;

use super::support::skip;

/// The value in a line of a `status` file of `/proc`.
pub fn field<'a>(status: &'a str, name: &str) -> &'a str {
    status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).unwrap().trim()
}

/// A number of the `status` of a process, which is an id or `self`. Sizes are in KiB.
pub fn status_number(process: impl Display, name: &str) -> u64 {
    number(&fs::read_to_string(format!("/proc/{process}/status")).unwrap(), name)
}

fn number(lines: &str, name: &str) -> u64 {
    field(lines, name).trim_end_matches(" kB").parse().unwrap()
}

/// The KiB of a process's own memory, as `RssAnon` gives them, but without an emulator's, which `maps` does not list.
pub fn anonymous_memory(process: impl Display) -> u64 {
    let read = |file| String::from_utf8_lossy(&fs::read(format!("/proc/{process}/{file}")).unwrap()).into_owned();
    let addresses = |line: &str| {
        let (start, end) = line.split_once(' ')?.0.split_once('-')?;
        Some(u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?)
    };
    let own: Vec<_> = read("maps").lines().filter_map(addresses).collect();
    let (mut is_own, mut total) = (false, 0);
    for line in read("smaps").lines() {
        if let Some(mapping) = addresses(line) {
            is_own = own.iter().any(|other| other.start < mapping.end && mapping.start < other.end);
        } else if is_own && line.starts_with("Anonymous:") {
            total += number(line, "Anonymous");
        }
    }
    total
}

/// `None` for a process that has ended.
pub fn parent_of(id: i32) -> Option<u32> {
    let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    field(&status, "PPid").parse().ok().filter(|_| !field(&status, "State").starts_with(['Z', 'X']))
}

/// The living children of this process.
pub fn children() -> Vec<i32> {
    let ids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    ids.filter(|&id| parent_of(id) == Some(std::process::id())).collect()
}

/// Lets the address space grow by `bytes` at most, for good. Skips the test where that has no effect.
pub fn cap_growth(bytes: u64) {
    let room = (status_number("self", "VmSize") << 10) + bytes;
    assert_eq!(raw!(libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: room, rlim_max: room })), 0);
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    assert_eq!(raw!(libc::getrlimit(libc::RLIMIT_AS, &mut limit)), 0);
    if limit.rlim_cur != room {
        skip("needs a limit on the address space, which an emulator ignores");
    }
}

/// Mounts that only this process and its children see.
pub struct PrivateMounts(());

impl PrivateMounts {
    /// Skips the test where the system forbids them. The process must have one thread.
    pub fn enter() -> Self {
        let (user, group) = (raw!(libc::geteuid()), raw!(libc::getegid()));
        let enter = || {
            checked(raw!(libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNS)))?;
            fs::write("/proc/self/setgroups", "deny")?;
            fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
            fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
            checked(raw!(libc::mount(null(), c"/".as_ptr(), null(), libc::MS_REC | libc::MS_PRIVATE, null())))
        };
        enter().unwrap_or_else(|error| skip(format_args!("needs a mount namespace of its own: {error}")));
        Self(())
    }

    /// Covers `directory` with an empty file system of 1 MiB, or with `MS_REMOUNT` changes that.
    pub fn tmpfs(&self, directory: &Path, flags: libc::c_ulong) {
        let (place, kind) = (CString::new(directory.as_os_str().as_bytes()).unwrap(), c"tmpfs".as_ptr());
        checked(raw!(libc::mount(kind, place.as_ptr(), kind, flags, c"size=1m".as_ptr().cast()))).unwrap();
    }
}

fn checked(result: i32) -> io::Result<()> {
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
