//! Descriptors that a forked child must not keep.

use std::io;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::os::fd::{AsRawFd, RawFd};

use super::{generation, held_off};
use crate::sync::Mutex;

static OPEN: Mutex<Vec<RawFd>> = Mutex::new(Vec::new());

/// A file or a socket that is closed in a child. A copy there would keep a lock held, or a peer waiting, after the
/// parent has gone.
///
/// Keep it on a thread's stack or in a [`super::PerProcess`], where the child cannot reach it.
pub struct ParentOnly<F: AsRawFd> {
    file: ManuallyDrop<F>,
    generation: u32,
}

impl<F: AsRawFd> ParentOnly<F> {
    pub fn open(open: impl FnOnce() -> io::Result<F>) -> io::Result<Self> {
        held_off(|| {
            let file = open()?;
            OPEN.lock().push(file.as_raw_fd());
            Ok(Self { file: ManuallyDrop::new(file), generation: generation() })
        })
    }
}

impl<F: AsRawFd> Deref for ParentOnly<F> {
    type Target = F;

    fn deref(&self) -> &F {
        &self.file
    }
}

impl<F: AsRawFd> Drop for ParentOnly<F> {
    fn drop(&mut self) {
        if self.generation == generation() {
            held_off(|| {
                OPEN.lock().retain(|&descriptor| descriptor != self.file.as_raw_fd());
                // SAFETY: the file is not used again.
                unsafe { ManuallyDrop::drop(&mut self.file) };
            });
        }
    }
}

/// In the child.
pub fn close_all() {
    for descriptor in OPEN.try_lock().iter_mut().flat_map(|open| open.drain(..)) {
        // SAFETY: its owner is of an earlier generation, and so will not close it.
        unsafe { rustix::io::close(descriptor) };
    }
}
