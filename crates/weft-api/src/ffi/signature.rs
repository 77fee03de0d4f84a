//! Checks, as the library compiles, that each entry point has the parameters and the result that `opencl-sys` declares.
//!
//! The dispatch table holds bare addresses, so nothing else would notice a missing or a mistyped parameter.

use std::ffi::c_void;

use weft_runtime::cl::{cl_image_desc, cl_image_format};

use super::{Handle, HostMemory, In, Out, UserData};

/// The C types of the entry points: `clFlush_t` and so on.
pub mod declared {
    use std::ffi::{c_char, c_void};

    pub use weft_runtime::cl::cl_egl::{clCreateEventFromEGLSyncKHR_t, clCreateFromEGLImageKHR_t};
    pub use weft_runtime::cl::cl_function_types::*;
    pub use weft_runtime::cl::*;

    /// `opencl-sys` lacks `cl_intel_global_variable_access`.
    type CopyVariable<Data> = Option<
        unsafe extern "C" fn(
            cl_command_queue,
            cl_program,
            *const c_char,
            cl_bool,
            usize,
            usize,
            Data,
            cl_uint,
            *const cl_event,
            *mut cl_event,
        ) -> cl_int,
    >;
    #[expect(non_camel_case_types)]
    pub type clEnqueueReadGlobalVariableINTEL_t = CopyVariable<*mut c_void>;
    #[expect(non_camel_case_types)]
    pub type clEnqueueWriteGlobalVariableINTEL_t = CopyVariable<*const c_void>;
}

/// A type as C sees it.
pub enum Layout {
    Void,
    /// With or without a sign, as `char` is from one machine to the next.
    Byte,
    Integer {
        size: usize,
        signed: bool,
    },
    Struct {
        size: usize,
    },
    Pointer(&'static Layout),
    /// A pointer to a function.
    Function {
        parameters: &'static [Layout],
        result: &'static Layout,
    },
}

impl Layout {
    /// Whether a value of this layout can stand where `declared` is declared.
    pub const fn suits(&self, declared: &Self) -> bool {
        match (self, declared) {
            (Self::Void, Self::Void) | (Self::Byte, Self::Byte) | (Self::Pointer(_), Self::Pointer(Self::Void)) => true,
            (Self::Integer { size, signed }, Self::Integer { size: other_size, signed: other_signed }) => {
                *size == *other_size && *signed == *other_signed
            }
            (Self::Struct { size }, Self::Struct { size: other }) => *size == *other,
            (Self::Pointer(pointee), Self::Pointer(other)) => pointee.suits(other),
            (Self::Function { parameters, result }, Self::Function { parameters: others, result: other }) => {
                all_suit(parameters, others) && result.suits(other)
            }
            _ => false,
        }
    }
}

const fn all_suit(own: &[Layout], declared: &[Layout]) -> bool {
    match (own, declared) {
        ([first, rest @ ..], [other, others @ ..]) => first.suits(other) && all_suit(rest, others),
        _ => own.is_empty() && declared.is_empty(),
    }
}

/// A type that crosses the C boundary.
pub trait CType {
    const LAYOUT: Layout;
}

/// Implements [`CType`] for `#[repr(C)]` structs.
macro_rules! c_structs {
    ($($type:ty),*) => {$(
        impl $crate::ffi::signature::CType for $type {
            const LAYOUT: $crate::ffi::signature::Layout =
                $crate::ffi::signature::Layout::Struct { size: size_of::<$type>() };
        }
    )*};
}

c_structs!(cl_image_desc, cl_image_format);

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl CType for $type {
            const LAYOUT: Layout = Layout::Integer { size: size_of::<$type>(), signed: <$type>::MIN != 0 };
        }
    )*};
}

integers!(i32 u32 i64 u64 isize usize);

/// Each row is the generic parameters, a type and its layout.
macro_rules! layouts {
    ($([$($generics:tt)*] $type:ty => $layout:expr,)*) => {$(
        impl<$($generics)*> CType for $type {
            const LAYOUT: Layout = $layout;
        }
    )*};
}

layouts! {
    [] () => Layout::Void,
    [] c_void => Layout::Void,
    [] i8 => Layout::Byte,
    [] u8 => Layout::Byte,
    [] UserData => Layout::Pointer(&Layout::Void),
    [] HostMemory => Layout::Pointer(&Layout::Void),
    [T] Handle<T> => Layout::Pointer(&Layout::Void),
    [T: CType] *const T => Layout::Pointer(&T::LAYOUT),
    [T: CType] *mut T => Layout::Pointer(&T::LAYOUT),
    [T: CType] In<T> => Layout::Pointer(&T::LAYOUT),
    [T: CType] Out<T> => Layout::Pointer(&T::LAYOUT),
    // Arrays are passed by a pointer to their first element.
    [T: CType, const N: usize] [T; N] => T::LAYOUT,
    // A function that may be null.
    [F: CType] Option<F> => F::LAYOUT,
}

macro_rules! functions {
    () => { functions!(@arity); };
    ($First:ident $($Type:ident)*) => {
        functions!(@arity $First $($Type)*);
        functions!($($Type)*);
    };
    (@arity $($Type:ident)*) => {
        layouts! {
            [Ret: CType, $($Type: CType),*] unsafe extern "C" fn($($Type),*) -> Ret =>
                Layout::Function { parameters: &[$($Type::LAYOUT),*], result: &Ret::LAYOUT },
            [Ret: CType, $($Type: CType),*] extern "C" fn($($Type),*) -> Ret =>
                <unsafe extern "C" fn($($Type),*) -> Ret>::LAYOUT,
        }
    };
}

functions!(A B C D E F G H I J K L M N O P Q);

/// That the check can fail.
const _: () = {
    const fn suits_flush<F: CType>() -> bool {
        F::LAYOUT.suits(&declared::clFlush_t::LAYOUT)
    }
    assert!(suits_flush::<extern "C" fn(Handle<()>) -> i32>());
    assert!(!suits_flush::<extern "C" fn(Handle<()>) -> u32>());
    assert!(!suits_flush::<extern "C" fn(usize) -> i32>());
    assert!(!suits_flush::<extern "C" fn(Handle<()>, u32) -> i32>());
};
