//! Locks between threads and processes, as bytes of one file.
//!
//! They leave no files behind, and the kernel frees them when their holder dies.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use weft_system::fork::ParentOnly;
use weft_system::io::{try_lock_byte, unlock_byte};

pub struct Lock {
    file: ParentOnly<File>,
    place: u64,
}

impl Lock {
    /// Gives up after `patience`, since the holder may be suspended. Where the file system has no locks, it succeeds.
    pub(super) fn take(path: &Path, place: u64, patience: Duration) -> io::Result<Self> {
        let open = || OpenOptions::new().read(true).write(true).create(true).truncate(false).mode(0o600).open(path);
        let lock = Self { file: ParentOnly::open(open)?, place };
        let start = Instant::now();
        while try_lock_byte(&lock.file, place).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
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
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a process that the host is starting has a copy of the descriptor.
        let _ = unlock_byte(&self.file, self.place);
    }
}
