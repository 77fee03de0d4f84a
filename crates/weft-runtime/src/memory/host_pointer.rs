//! The application's own memory, as one side of a command.

/// An address that an [`super::Operation`] may read or write.
#[derive(Clone, Copy, Debug)]
pub struct HostPointer(usize);

impl HostPointer {
    /// # Safety
    /// Whenever an operation that was given this runs, the bytes that its other arguments describe must be valid from
    /// `pointer` on: for reading if they are its source, and otherwise for writing.
    pub unsafe fn new(pointer: *mut u8) -> Self {
        Self(pointer.expose_provenance())
    }

    pub(super) fn address(self) -> usize {
        self.0
    }
}
