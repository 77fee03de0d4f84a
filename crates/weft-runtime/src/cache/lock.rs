//! Locks between threads and processes, as bytes of one file.
//!
//! They leave no files behind, and the kernel frees them when their holder dies.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

pub struct Lock {
    file: File,
    place: u64,
}

impl Lock {
    /// Gives up after `patience`, since the holder may be suspended. Where the file system has no locks, it succeeds.
    pub(super) fn take(path: &Path, place: u64, patience: Duration) -> io::Result<Self> {
        let file = OpenOptions::new().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)?;
        let lock = Self { file, place };
        let start = Instant::now();
        while lock.set(libc::F_WRLCK).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
            let waited = start.elapsed();
            if waited >= patience {
                return Err(io::ErrorKind::TimedOut.into());
            }
            std::thread::sleep((waited / 8).clamp(Duration::from_micros(100), Duration::from_millis(20)));
        }
        Ok(lock)
    }

    pub(super) fn file(&self) -> &File {
        &self.file
    }

    fn set(&self, kind: i32) -> io::Result<()> {
        let (l_type, l_whence) = (kind as i16, libc::SEEK_SET as i16);
        let range = libc::flock { l_type, l_whence, l_start: self.place as i64, l_len: 1, l_pid: 0 };
        // SAFETY: the descriptor is open, and this command takes one such record.
        match unsafe { libc::fcntl(self.file.as_raw_fd(), libc::F_OFD_SETLK, &range) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough if the host has forked meanwhile.
        let _ = self.set(libc::F_UNLCK);
    }
}
