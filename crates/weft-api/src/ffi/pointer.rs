//! Pointers that the application passes for reading, for writing, or to get back.

use std::ffi::{CStr, c_char, c_void};

use weft_runtime::cl::cl_int;
use weft_runtime::memory::HostPointer;
use weft_runtime::{Error, Result, ensure, error};

/// `const T *`: null, or as many values as the call's other arguments say.
#[repr(transparent)]
pub struct In<T>(*const T);

/// `T *`: null, or room for as many values as the call's other arguments say.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Clone for In<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for In<T> {}

impl<T> Clone for Out<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Out<T> {}

impl<T> In<T> {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn as_ptr(self) -> *const T {
        self.0
    }

    /// For a `void *` whose type another argument tells.
    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }
}

impl<T: Copy> In<T> {
    pub fn read(self) -> Option<T> {
        // SAFETY: see the type.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    /// The value, or `CL_INVALID_VALUE` for a null pointer.
    pub fn required(self, name: &str) -> Result<T> {
        self.read().ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is null"))
    }

    /// `None` for a null pointer.
    pub fn slice(&self, count: usize) -> Option<&[T]> {
        // SAFETY: see the type. The borrow ends with the call.
        (!self.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.0, count) })
    }

    /// A list whose pointer must be null exactly when its count is zero; otherwise the error is `code`.
    pub fn list(&self, count: u32, name: &str, code: cl_int) -> Result<&[T]> {
        match (self.slice(count as usize), count) {
            (None, 0) => Ok(&[]),
            (Some(list), 1..) => Ok(list),
            (None, _) => Err(Error::new(code, format!("{name} is null but its count is {count}"))),
            (Some(_), 0) => Err(Error::new(code, format!("{name} is not null but its count is 0"))),
        }
    }

    /// A list that must have a pointer and at least one element; otherwise the error is `CL_INVALID_VALUE`.
    pub fn non_empty(&self, count: u32, name: &str) -> Result<&[T]> {
        ensure!(count != 0, CL_INVALID_VALUE, "{name} is empty");
        self.slice(count as usize).ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is null"))
    }

    /// The values one by one, for a list that marks its own end. The caller stops there.
    pub fn walk(self) -> impl Iterator<Item = T> {
        // SAFETY: see the type.
        (0..).map_while(move |index| (!self.is_null()).then(|| unsafe { self.0.add(index).read_unaligned() }))
    }
}

impl In<c_char> {
    pub fn c_str(&self) -> Option<&CStr> {
        // SAFETY: the specification asks for a terminated string.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }
}

impl<T> Out<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// For a place that the application has filled with `U`s.
    pub fn as_input<U>(self) -> In<U> {
        In(self.0.cast())
    }

    /// Does nothing for a null pointer.
    pub fn write(self, value: T) {
        self.write_all([value]);
    }

    /// Does nothing for a null pointer, not even draw from `values`.
    pub fn write_all(self, values: impl IntoIterator<Item = T>) {
        if !self.is_null() {
            for (index, value) in values.into_iter().enumerate() {
                // SAFETY: see the type.
                unsafe { self.0.add(index).write_unaligned(value) };
            }
        }
    }
}

/// A list of names and values that ends with a zero.
pub struct Properties<T>(Vec<T>);

impl<T: Copy + Default + PartialEq + std::fmt::LowerHex> Properties<T> {
    /// A name that occurs twice gives the error `code`.
    pub fn read(list: In<T>, code: cl_int) -> Result<Self> {
        let mut words = Vec::new();
        let mut source = list.walk();
        while let Some(name) = source.next() {
            if words.iter().step_by(2).any(|&earlier| earlier == name) {
                return Err(Error::new(code, format!("property {name:#x} is given twice")));
            }
            words.push(name);
            if name == T::default() {
                break;
            }
            words.extend(source.next());
        }
        Ok(Self(words))
    }

    pub fn pairs(&self) -> impl Iterator<Item = (T, T)> {
        self.0.chunks_exact(2).map(|pair| (pair[0], pair[1]))
    }

    /// As queries return it: with its terminator, or empty if the pointer was null.
    pub fn into_list(self) -> Vec<T> {
        self.0
    }
}

/// `void *`: null, or memory that a command reads or writes, as far as the call's other arguments say.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct HostMemory(*mut c_void);

impl HostMemory {
    /// The memory, or `CL_INVALID_VALUE` for a null pointer.
    pub fn required(self, name: &str) -> Result<HostPointer> {
        ensure!(!self.0.is_null(), CL_INVALID_VALUE, "{name} is null");
        // SAFETY: the specification makes the application keep it valid until the command has ended.
        Ok(unsafe { HostPointer::new(self.0.cast()) })
    }
}

/// A callback's `user_data`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct UserData(*mut c_void);

impl UserData {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }
}

// SAFETY: Weft only hands it back, and the specification lets callbacks run on any thread.
unsafe impl Send for UserData {}
// SAFETY: as for `Send`.
unsafe impl Sync for UserData {}
