//! Turns Rust functions into C entry points.
//!
//! The return type chooses the convention:
//!
//! | Rust | C |
//! | --- | --- |
//! | `Result<()>` | returns the error code |
//! | `Result<Arc<T>>` | returns a new reference, and takes a last parameter `errcode_ret` |
//! | `Result<*mut c_void>` | returns the pointer, and takes a last parameter `errcode_ret` |
//! | `Result<Plain<T>>` | returns the value, or null or nothing after an error |

use std::ffi::c_void;
use std::sync::Arc;

use weft_runtime::cl::{CL_SUCCESS, cl_int};
use weft_runtime::error::{guarded, log};
use weft_runtime::object::Object;
use weft_runtime::{Context, Error, Result};

use super::handle::Owned;
use super::signature::CType;
use super::{Handle, HostMemory, In, Out, UserData};

pub struct Entry {
    pub name: &'static str,
    /// The byte offset in the dispatch table; `None` for a function that applications ask for by name.
    pub slot: Option<usize>,
    pub address: fn() -> *const c_void,
}

/// Declares a module's `ENTRY_POINTS`: first those of the dispatch table, then those that only extensions have.
///
/// ```text
/// entry_points! {
///     clFlush => flush,
///     ; extensions
///     clFooKHR => foo,
/// }
/// ```
macro_rules! entry_points {
    ($($name:ident => $function:expr,)* $(; extensions $($extension:ident => $extension_function:expr,)*)?) => {
        pub const ENTRY_POINTS: &[$crate::ffi::Entry] = &[
            $(entry_points!(@one $name, $function,
                Some(std::mem::offset_of!(weft_runtime::cl::cl_icd::cl_icd_dispatch, $name))),)*
            $($(entry_points!(@one $extension, $extension_function, None),)*)?
        ];
    };
    (@one $name:ident, $function:expr, $slot:expr) => {{
        struct Called;
        impl $crate::ffi::entry::Declaration for Called {
            type C = pastey::paste!($crate::ffi::signature::declared::[<$name _t>]);
            const NAME: &'static str = stringify!($name);
        }
        $crate::ffi::Entry {
            name: stringify!($name),
            slot: $slot,
            address: || $crate::ffi::entry::Function::address::<Called>($function),
        }
    }};
}

/// An entry point as the specification declares it.
pub trait Declaration {
    type C: CType;
    const NAME: &'static str;
}

/// The result of a C function that has no way to give an error code.
pub struct Plain<T>(pub T);

/// A type that C passes.
pub trait Argument: Copy + CType {
    /// The context that should hear of a failed call.
    fn context(self) -> Option<Arc<Context>> {
        None
    }
}

impl Argument for i32 {}
impl Argument for u32 {}
impl Argument for u64 {}
impl Argument for usize {}
impl Argument for UserData {}
impl Argument for HostMemory {}
impl<T: CType> Argument for *const T {}
impl<T: CType> Argument for *mut T {}
impl<T: CType> Argument for In<T> {}
impl<T: CType> Argument for Out<T> {}
/// A callback.
impl<F: Copy + CType> Argument for Option<F> {}

impl<T: Owned> Argument for Handle<T> {
    fn context(self) -> Option<Arc<Context>> {
        T::context_of(&self.get().ok()?).cloned()
    }
}

/// What an entry point returns on success.
pub trait Return: Sized {
    type C: CType;
    /// Whether the C function has an `errcode_ret`.
    const ERRCODE: bool;
    /// Whether it is a new object, which a host that is short of memory is refused.
    const IS_OBJECT: bool = false;

    fn into_c(self) -> Self::C;
    fn failure(code: cl_int) -> Self::C;
}

impl Return for () {
    type C = cl_int;
    const ERRCODE: bool = false;

    fn into_c(self) -> cl_int {
        CL_SUCCESS
    }

    fn failure(code: cl_int) -> cl_int {
        code
    }
}

impl<T: Object> Return for Arc<T> {
    type C = Handle<T>;
    const ERRCODE: bool = true;
    const IS_OBJECT: bool = true;

    fn into_c(self) -> Handle<T> {
        Handle::give(self)
    }

    fn failure(_: cl_int) -> Handle<T> {
        Handle::NULL
    }
}

impl Return for *mut c_void {
    type C = Self;
    const ERRCODE: bool = true;

    fn into_c(self) -> Self {
        self
    }

    fn failure(_: cl_int) -> Self {
        std::ptr::null_mut()
    }
}

impl<T: Default + CType> Return for Plain<T> {
    type C = T;
    const ERRCODE: bool = false;

    fn into_c(self) -> T {
        self.0
    }

    fn failure(_: cl_int) -> T {
        T::default()
    }
}

/// A function item that can be an entry point.
pub trait Function<Signature> {
    fn address<N: Declaration>(self) -> *const c_void;
}

/// The one value of a function item's type.
fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "an entry point must be a function item") };
    // SAFETY: the type has no bytes, and `Function::address` was given a value of it, which may be copied.
    unsafe { std::mem::zeroed() }
}

#[cold]
fn report(name: &str, error: &Error, context: impl FnOnce() -> Option<Arc<Context>>) {
    let _ = guarded(|| {
        match context() {
            Some(context) => context.report(name, error),
            None => log(format_args!("{name}: {error}")),
        }
        Ok(())
    });
}

macro_rules! functions {
    () => { functions!(@arity); };
    ($first:ident $First:ident $($name:ident $Type:ident)*) => {
        functions!(@arity $first $First $($name $Type)*);
        functions!($($name $Type)*);
    };
    (@arity $($name:ident $Type:ident)*) => {
        impl<Fun, Ret: Return, $($Type: Argument),*> Function<fn($($Type),*) -> Ret> for Fun
        where
            Fun: Fn($($Type),*) -> Result<Ret> + Copy,
        {
            fn address<Called: Declaration>(self) -> *const c_void {
                extern "C" fn with_code<Called: Declaration, Fun, Ret: Return, $($Type: Argument),*>(
                    $($name: $Type,)*
                    code: Out<cl_int>,
                ) -> Ret::C
                where
                    Fun: Fn($($Type),*) -> Result<Ret> + Copy,
                {
                    let admit = || if Ret::IS_OBJECT { crate::reserve::check() } else { Ok(()) };
                    match guarded(|| admit().and_then(|()| conjure::<Fun>()($($name),*))) {
                        Ok(value) => {
                            code.write(CL_SUCCESS);
                            value.into_c()
                        }
                        Err(error) => {
                            report(Called::NAME, &error, || None $(.or_else(|| $name.context()))*);
                            code.write(error.code());
                            Ret::failure(error.code())
                        }
                    }
                }
                extern "C" fn without_code<Called: Declaration, Fun, Ret: Return, $($Type: Argument),*>(
                    $($name: $Type),*
                ) -> Ret::C
                where
                    Fun: Fn($($Type),*) -> Result<Ret> + Copy,
                {
                    with_code::<Called, Fun, Ret, $($Type),*>($($name,)* Out::NULL)
                }
                const {
                    let own = if Ret::ERRCODE {
                        <extern "C" fn($($Type,)* Out<cl_int>) -> Ret::C>::LAYOUT
                    } else {
                        <extern "C" fn($($Type),*) -> Ret::C>::LAYOUT
                    };
                    // The entry point that the compiler's error names differs from its declaration in `opencl-sys`.
                    assert!(own.suits(&<Called::C>::LAYOUT), "{}", Called::NAME);
                }
                if Ret::ERRCODE {
                    with_code::<Called, Fun, Ret, $($Type),*> as *const c_void
                } else {
                    without_code::<Called, Fun, Ret, $($Type),*> as *const c_void
                }
            }
        }
    };
}

functions!(a A b B c C d D e E f F g G h H i I j J k K l L m M n N o O p P);
