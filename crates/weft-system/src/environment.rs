//! Who the process is, and what it may believe of its environment.

use std::ffi::OsString;

use rustix::process::{getegid, geteuid, getgid, getuid};

/// Whether the process has rights that whoever started it may lack: it is set-id, or has file capabilities.
///
/// The environment and the files that it names are then that user's word, and must not steer the driver.
pub fn is_privileged() -> bool {
    // SAFETY: the call takes no pointer.
    let started_so = unsafe { libc::getauxval(libc::AT_SECURE) } != 0;
    started_so || getuid() != geteuid() || getgid() != getegid()
}

/// The one way in which the driver reads a variable of its own. In a privileged process none is set.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|_| !is_privileged())
}

/// The owner of the files that the process creates.
pub fn user() -> u32 {
    geteuid().as_raw()
}

pub fn is_under_debugger() -> bool {
    let status = std::fs::read("/proc/self/status").unwrap_or_default();
    let is_traced = |line: &str| line.strip_prefix("TracerPid:").is_some_and(|id| id.trim() != "0");
    String::from_utf8_lossy(&status).lines().any(is_traced)
}
