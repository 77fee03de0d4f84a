//! What every OpenCL object starts with. A handle is the address of such an object inside its `Arc`.

use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use crate::cl::cl_int;

static DISPATCH: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

/// Sets the ICD dispatch table that all later objects point to.
pub fn set_dispatch_table(table: *const c_void) {
    DISPATCH.store(table.cast_mut(), Ordering::Release);
}

#[derive(Debug)]
#[repr(C)]
pub struct Header {
    /// The loader reads this word.
    dispatch: usize,
    tag: AtomicU32,
    /// The application's references. Each also holds one count of the `Arc`.
    references: AtomicU32,
}

impl Header {
    pub fn new<T: Object>() -> Self {
        let dispatch = DISPATCH.load(Ordering::Acquire).expose_provenance();
        Self { dispatch, tag: AtomicU32::new(tag::<T>()), references: AtomicU32::new(0) }
    }

    pub fn is<T: Object>(&self) -> bool {
        self.tag.load(Ordering::Relaxed) == tag::<T>()
    }

    pub fn references(&self) -> u32 {
        self.references.load(Ordering::Relaxed)
    }

    pub fn retain(&self) {
        self.references.fetch_add(1, Ordering::Relaxed);
    }

    /// The references that remain, or `None` if there was none to give up.
    pub fn release(&self) -> Option<u32> {
        let before = self.references.fetch_update(Ordering::AcqRel, Ordering::Relaxed, |count| count.checked_sub(1));
        before.ok().map(|count| count - 1)
    }
}

impl Drop for Header {
    fn drop(&mut self) {
        // SAFETY: the field is ours. Volatile, or the store would be dropped as dead and a stale handle look alive.
        unsafe { self.tag.as_ptr().write_volatile(0) };
    }
}

/// Each type has an error code of its own, so that serves to tell them apart.
const fn tag<T: Object>() -> u32 {
    0x5746_0000 | T::INVALID as u16 as u32
}

/// A type that applications hold handles to. Implement it with [`crate::object!`].
///
/// # Safety
/// The type starts with a [`Header`] made for it, and no other type has its `INVALID`.
pub unsafe trait Object: Send + Sync + Sized + 'static {
    /// What messages call it.
    const NAME: &'static str;
    /// The code for a handle that is not one of these.
    const INVALID: cl_int;

    fn header(&self) -> &Header;
}

/// Makes an [`Object`] of a `#[repr(C)]` struct whose first field is `header: Header`.
///
/// `object!(Sampler, "sampler", CL_INVALID_SAMPLER);`
#[macro_export]
macro_rules! object {
    ($type:ty, $name:literal, $invalid:ident) => {
        const _: () = assert!(std::mem::offset_of!($type, header) == 0);
        // SAFETY: the header's place was just checked, and the specification gives each type its own code.
        unsafe impl $crate::object::Object for $type {
            const NAME: &'static str = $name;
            const INVALID: $crate::cl::cl_int = $crate::cl::$invalid;

            fn header(&self) -> &$crate::object::Header {
                &self.header
            }
        }
    };
}

/// The application's destructor callbacks. Dropping the list calls them, the last registered first.
///
/// Make it an object's last field, so that the object's resources go before the callbacks run.
#[derive(Default)]
pub struct Destructors(crate::sync::Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn add(&self, callback: impl FnOnce() + Send + 'static) {
        self.0.lock().push(Box::new(callback));
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(|callback| callback());
    }
}

/// Objects that are listed without being kept alive.
pub(crate) struct WeakList<T>(crate::sync::Mutex<Vec<Weak<T>>>);

impl<T> Default for WeakList<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T> WeakList<T> {
    pub fn add(&self, object: &Arc<T>) {
        let mut list = self.0.lock();
        if list.len() == list.capacity() {
            list.retain(|object| object.strong_count() > 0);
            // Without this, a nearly full list would be swept at every addition.
            let living = list.len();
            list.reserve(living);
        }
        list.push(Arc::downgrade(object));
    }

    pub fn living(&self) -> Vec<Arc<T>> {
        self.0.lock().iter().filter_map(Weak::upgrade).collect()
    }
}
