//! The types that cross between Rust and C++. `shim/shim.h` declares the other side.

use std::ffi::{CString, c_char};

use crate::{Error, Result};

/// A borrowed run of bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bytes {
    data: *const u8,
    size: usize,
}

impl Bytes {
    pub fn of(bytes: &[u8]) -> Self {
        Self { data: bytes.as_ptr(), size: bytes.len() }
    }

    /// # Safety
    /// The bytes must be alive and unchanged for `'a`.
    pub unsafe fn get<'a>(self) -> &'a [u8] {
        // SAFETY: the caller vouches for the bytes; C++ may give a null pointer only for an empty run.
        if self.size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.data, self.size) } }
    }
}

/// Lets C++ append to a vector.
#[repr(C)]
pub struct Sink<'a> {
    state: &'a mut Vec<u8>,
    write: unsafe extern "C" fn(&mut Vec<u8>, Bytes),
}

impl<'a> Sink<'a> {
    pub fn new(state: &'a mut Vec<u8>) -> Self {
        unsafe extern "C" fn write(state: &mut Vec<u8>, bytes: Bytes) {
            // SAFETY: the stream lends its bytes for this call.
            state.extend_from_slice(unsafe { bytes.get() });
        }
        Self { state, write }
    }
}

/// A command line as C++ takes it.
pub struct CommandLine {
    _owned: Vec<CString>,
    pub pointers: Vec<*const c_char>,
}

impl CommandLine {
    pub fn new(arguments: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Result<Self> {
        let owned: Result<Vec<_>, _> = arguments.into_iter().map(CString::new).collect();
        let owned = owned.map_err(|_| Error::Program("a build option or a file name holds a zero byte".into()))?;
        Ok(Self { pointers: owned.iter().map(|argument| argument.as_ptr()).collect(), _owned: owned })
    }
}
