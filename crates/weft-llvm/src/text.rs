//! Strings across the C API.

use std::ffi::{CStr, CString, c_char};

use llvm_sys::core::LLVMDisposeMessage;

/// `text` up to its first NUL.
pub fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}

pub fn bytes(data: *const c_char, length: usize) -> Vec<u8> {
    if data.is_null() { Vec::new() } else { ffi!(std::slice::from_raw_parts(data.cast::<u8>(), length)).to_vec() }
}

pub fn string(data: *const c_char, length: usize) -> String {
    String::from_utf8_lossy(&bytes(data, length)).into_owned()
}

pub fn terminated(data: *const c_char) -> String {
    if data.is_null() { String::new() } else { ffi!(CStr::from_ptr(data)).to_string_lossy().into_owned() }
}

/// Copies and frees a message that LLVM allocated.
pub fn message(data: *mut c_char) -> String {
    let text = terminated(data);
    ffi!(LLVMDisposeMessage(data));
    text
}
