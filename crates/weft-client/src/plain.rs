//! Types that may be copied to and from a device as bytes.

use std::ffi::c_void;

use crate::sys::{cl_image_format, cl_name_version};

/// # Safety
/// The type has no padding, and every bit pattern is a value of it.
pub unsafe trait Plain: Copy + 'static {
    fn zeroed() -> Self {
        // SAFETY: every bit pattern is a value.
        unsafe { std::mem::zeroed() }
    }
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        // SAFETY: a number, an address, or a C struct of numbers without padding.
        unsafe impl Plain for $type {}
    )*};
}

plain!(u8, i8, u16, i16, u32, i32, u64, i64, u128, usize, isize, half::f16, f32, f64);
plain!(*mut c_void, cl_image_format, cl_name_version);

// SAFETY: an array adds no padding to its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

pub fn bytes_of<T: Plain>(values: &[T]) -> &[u8] {
    // SAFETY: without padding, every byte is initialised.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}
