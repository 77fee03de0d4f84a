//! `cl_context`, `cl_mem` and the other handles.

use std::sync::Arc;

use weft_runtime::memory::{Mem, Sampler};
use weft_runtime::object::{Header, Object};
use weft_runtime::platform::Platform;
use weft_runtime::program::{CommandBuffer, Dispatch, Kernel, Program};
use weft_runtime::semaphore::Semaphore;
use weft_runtime::{Context, Device, Error, Event, Queue, Result};

/// An unchecked handle from the application.
#[repr(transparent)]
pub struct Handle<T>(*const T);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

// SAFETY: it is only an address until `get` checks it, and objects are `Send` and `Sync`.
unsafe impl<T: Object> Send for Handle<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Object> Sync for Handle<T> {}

impl<T: Object> Handle<T> {
    pub const NULL: Self = Self(std::ptr::null());

    /// The handle of `object`, without a new reference: for queries and callbacks.
    pub fn of(object: &Arc<T>) -> Self {
        Self(Arc::as_ptr(object))
    }

    /// Like [`Self::of`], and null for `None`.
    pub fn or_null(object: Option<&Arc<T>>) -> Self {
        object.map_or(Self::NULL, Self::of)
    }

    /// Gives the application a reference to `object`.
    pub fn give(object: Arc<T>) -> Self {
        object.header().retain();
        Self(Arc::into_raw(object))
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0.addr()
    }

    /// The object, or the type's `CL_INVALID_*` error.
    pub fn get(self) -> Result<Arc<T>> {
        // Small integers are the commonest wrong handles after null, and no object lies in the first page.
        let plausible = self.0.addr() >= 4096 && self.0.is_aligned();
        // SAFETY: the application passes some OpenCL object, and each is at least as large as a header.
        if !plausible || !unsafe { &*self.0.cast::<Header>() }.is::<T>() {
            return Err(Error::new(T::INVALID, format!("{:p} is not a valid {}", self.0, T::NAME)));
        }
        // SAFETY: the tag shows a live `T`, and those exist only inside an `Arc`.
        unsafe {
            Arc::increment_strong_count(self.0);
            Ok(Arc::from_raw(self.0))
        }
    }

    /// Like [`Self::get`], where null is allowed.
    pub fn optional(self) -> Result<Option<Arc<T>>> {
        (!self.is_null()).then(|| self.get()).transpose()
    }

    /// Serves as `clRetain*`.
    pub fn retain(self) -> Result<()> {
        Self::give(self.get()?);
        Ok(())
    }

    /// Serves as `clRelease*`.
    pub fn release(self) -> Result<()> {
        let object = self.get()?;
        if object.header().release().is_none() {
            return Err(Error::new(T::INVALID, format!("the {} was released more often than retained", T::NAME)));
        }
        // SAFETY: the reference just given up held one count.
        unsafe { Arc::decrement_strong_count(self.0) };
        Ok(())
    }
}

pub trait Owned: Object {
    /// The context that hears of errors in calls on this object.
    fn context_of(this: &Arc<Self>) -> Option<&Arc<Context>>;
}

macro_rules! owners {
    ($($($type:ty),+ => |$this:pat_param| $context:expr;)*) => {$($(
        impl Owned for $type {
            fn context_of($this: &Arc<Self>) -> Option<&Arc<Context>> {
                $context
            }
        }
    )+)*};
}

owners! {
    Platform, Device => |_| None;
    Context => |context| Some(context);
    Queue, Event, Mem, Sampler, Program, Kernel => |object| Some(object.context());
    Semaphore => |semaphore| Some(&semaphore.context);
    CommandBuffer => |buffer| Some(buffer.queue().context());
    Dispatch => |dispatch| Some(dispatch.kernel.context());
}
