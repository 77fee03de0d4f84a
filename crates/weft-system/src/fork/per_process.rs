//! State that a forked child starts afresh.

use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use super::generation;

/// A value that each process makes on first use. A child leaks its parent's, whose locks may be held for ever.
pub struct PerProcess<T> {
    /// With the generation that made it.
    value: AtomicPtr<(u32, T)>,
    _shared_like: PhantomData<std::sync::OnceLock<T>>,
}

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self { value: AtomicPtr::new(null_mut()), _shared_like: PhantomData }
    }

    /// Threads that race may each call `make`; one value is kept.
    pub fn get_or_init(&self, make: impl Fn() -> T) -> &T {
        loop {
            let current = self.value.load(Acquire);
            // SAFETY: a value that has been stored is freed only when `self` is dropped.
            if let Some((_, value)) = unsafe { current.as_ref() }.filter(|(made_in, _)| *made_in == generation()) {
                return value;
            }
            let fresh = Box::into_raw(Box::new((generation(), make())));
            if self.value.compare_exchange(current, fresh, AcqRel, Acquire).is_err() {
                // SAFETY: no other thread has seen it.
                drop(unsafe { Box::from_raw(fresh) });
            }
        }
    }
}

impl<T: Default> PerProcess<T> {
    pub fn get(&self) -> &T {
        self.get_or_init(T::default)
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        let value = *self.value.get_mut();
        // SAFETY: it is null or the box from `get_or_init`, and no borrow outlives `self`.
        unsafe {
            if value.as_ref().is_some_and(|(made_in, _)| *made_in == generation()) {
                drop(Box::from_raw(value));
            }
        }
    }
}
