//! The answers to `clGet*Info`.

use std::sync::Arc;

use weft_runtime::object::Object;
use weft_runtime::{Result, ensure};

use super::{Handle, Out};

/// The last three arguments of an info query.
pub struct InfoOut {
    pub size: usize,
    pub value: Out<u8>,
    pub size_ret: Out<usize>,
}

impl InfoOut {
    pub fn write<T: InfoValue + ?Sized>(&self, value: &T) -> Result<()> {
        let mut bytes = Vec::new();
        value.append_to(&mut bytes);
        self.reserve(bytes.len())?;
        self.value.write_all(bytes);
        Ok(())
    }

    /// Checks and reports the size of an answer, and writes none.
    pub fn reserve(&self, needed: usize) -> Result<()> {
        let fits = self.value.is_null() || self.size >= needed;
        ensure!(fits, CL_INVALID_VALUE, "param_value_size is {}, but the answer takes {needed} bytes", self.size);
        self.size_ret.write(needed);
        Ok(())
    }
}

/// Answers a query from rows of `NAME: Type = value,`, and refuses other names with `CL_INVALID_VALUE`.
///
/// `bool` is written as `cl_bool`, `&str` and `String` with a terminator, slices and `Vec`s as arrays, and `&Arc<T>`
/// as its handle. A condition in brackets says when a row applies.
///
/// ```text
/// info_table!(name, InfoOut { size, value, size_ret }, {
///     CL_EVENT_CONTEXT: &Arc<Context> = event.context(),
///     CL_QUEUE_SIZE [queue.on_device().is_some()]: cl_uint = queue.size(),
/// })
/// ```
macro_rules! info_table {
    ($name:expr, $out:expr, { $($($key:ident)|+ $([$guard:expr])?: $type:ty = $value:expr,)* }) => {{
        let out: $crate::ffi::InfoOut = $out;
        // Unlike a pattern, a comparison does not compile when the constant is misspelt.
        match $name {
            $(name if ($(name == $key)||+) $(&& $guard)? => {
                let value: $type = $value;
                out.write(&value)
            })*
            name => Err(weft_runtime::error!(CL_INVALID_VALUE, "param_name {name:#x} is not a query of this object")),
        }
    }};
}

pub trait InfoValue {
    fn append_to(&self, bytes: &mut Vec<u8>);
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl InfoValue for $type {
            fn append_to(&self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_ne_bytes());
            }
        }
    )*};
}

integers!(u8 i32 u32 i64 u64 isize usize f32);

impl InfoValue for bool {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        u32::from(*self).append_to(bytes);
    }
}

impl InfoValue for str {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.bytes().chain([0]));
    }
}

impl InfoValue for String {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.as_str().append_to(bytes);
    }
}

impl<T> InfoValue for *mut T {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.expose_provenance().append_to(bytes);
    }
}

impl<T: Object> InfoValue for Handle<T> {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.address().append_to(bytes);
    }
}

impl<T: Object> InfoValue for Arc<T> {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        Handle::of(self).append_to(bytes);
    }
}

impl<T: InfoValue> InfoValue for [T] {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.iter().for_each(|value| value.append_to(bytes));
    }
}

impl<T: InfoValue, const N: usize> InfoValue for [T; N] {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.as_slice().append_to(bytes);
    }
}

impl<T: InfoValue> InfoValue for Vec<T> {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.as_slice().append_to(bytes);
    }
}

impl<T: InfoValue + ?Sized> InfoValue for &T {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        (**self).append_to(bytes);
    }
}

/// As `cl_name_version`.
impl InfoValue for weft_runtime::device::Named {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        const NAME_SIZE: usize = 64;
        self.version.append_to(bytes);
        bytes.extend(self.name.bytes().chain(std::iter::repeat(0)).take(NAME_SIZE));
    }
}
