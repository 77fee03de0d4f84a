//! Macros that make one raw call and check its status.
//!
//! Each stands for an `unsafe` block: the arguments must be what the C function asks for, or else invalid in a way
//! for which the specification names an error. The function is any name in scope, an extension's included.

use std::ffi::c_void;
use std::ptr::null_mut;

use crate::sys::cl_int;
use crate::{Plain, Status};

/// The [`Status`] of a call: `status!(clFlush(queue.raw()))`.
#[macro_export]
macro_rules! status {
    ($($call:tt)*) => { $crate::Status($crate::raw!($($call)*)) };
}

/// Whatever a call returns: `raw!(clSVMAlloc(context, flags, size, 0))`.
#[macro_export]
macro_rules! raw {
    ($($call:tt)*) => {{
        // SAFETY: the user of the macro keeps the C function's contract.
        #[allow(unused_unsafe)]
        let returned = unsafe { $($call)* };
        returned
    }};
}

/// Makes a call that must succeed.
#[macro_export]
macro_rules! call {
    ($($call:tt)*) => { $crate::expect!($crate::sys::CL_SUCCESS, $($call)*) };
}

/// Makes a call that must return the given code: `expect!(CL_INVALID_EVENT, clRetainEvent(null_mut()))`.
#[macro_export]
macro_rules! expect {
    ($code:expr, $($call:tt)*) => {
        assert_eq!($crate::status!($($call)*), $crate::Status($code), "{}", stringify!($($call)*))
    };
}

/// Calls a function whose last argument, left out here, receives the status. Gives `Result<handle, Status>`.
#[macro_export]
macro_rules! try_create {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut code = $crate::sys::cl_int::MIN;
        let handle = $crate::raw!($function($($argument,)* &mut code));
        $crate::Status(code).result().map(|()| handle)
    }};
}

/// As [`try_create`], for a call that must succeed: `create!(clCreateUserEvent(context.raw()))`.
#[macro_export]
macro_rules! create {
    ($($call:tt)*) => {
        $crate::try_create!($($call)*).unwrap_or_else(|status| panic!("{} gave {status}", stringify!($($call)*)))
    };
}

/// As [`try_create`], for a call that must fail with the given code.
#[macro_export]
macro_rules! expect_create {
    ($code:expr, $($call:tt)*) => {
        assert_eq!($crate::try_create!($($call)*).err(), Some($crate::Status($code)), "{}", stringify!($($call)*))
    };
}

/// Makes an info query whose last three arguments are left out here. Gives `Result<value, Status>`.
///
/// The type is a [`Plain`] one, whose size must match the answer's, `[T]` for a `Vec<T>`, or `String`.
#[macro_export]
macro_rules! try_info {
    (String, $($call:tt)*) => { $crate::try_info!([u8], $($call)*).map($crate::text_of) };
    ([$type:ty], $function:ident($($argument:expr),* $(,)?)) => {
        $crate::read_info_list::<$type>(|size, to, written| $crate::raw!($function($($argument,)* size, to, written)))
    };
    ($type:ty, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::read_info::<$type>(|size, to, written| $crate::raw!($function($($argument,)* size, to, written)))
    };
}

/// As [`try_info`], for a query that must succeed: `info!(cl_uint, clGetMemObjectInfo(mem, CL_MEM_MAP_COUNT))`.
#[macro_export]
macro_rules! info {
    ($($query:tt)*) => {
        $crate::try_info!($($query)*).unwrap_or_else(|status| panic!("{} gave {status}", stringify!($($query)*)))
    };
}

#[doc(hidden)]
#[track_caller]
pub fn read_info<T: Plain>(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Result<T, Status> {
    let (mut value, mut written) = (T::zeroed(), 0);
    Status(query(size_of::<T>(), (&raw mut value).cast(), &mut written)).result()?;
    assert_eq!(written, size_of::<T>(), "the size of the answer");
    Ok(value)
}

#[doc(hidden)]
#[track_caller]
pub fn read_info_list<T: Plain>(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Result<Vec<T>, Status> {
    let mut size = 0;
    Status(query(0, null_mut(), &mut size)).result()?;
    assert_eq!(size % size_of::<T>(), 0, "the answer is not a whole number of elements");
    let mut values = vec![T::zeroed(); size / size_of::<T>()];
    if size > 0 {
        Status(query(size, values.as_mut_ptr().cast(), null_mut())).result()?;
    }
    Ok(values)
}

/// The text of a C string's bytes.
pub fn text_of(bytes: impl AsRef<[u8]>) -> String {
    String::from_utf8_lossy(bytes.as_ref().split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}
