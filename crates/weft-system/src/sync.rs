//! Locks that a forked child never finds held. They are for brief work, since a `fork` waits for it to end.

use std::ops::{Deref, DerefMut};
use std::sync::{PoisonError, TryLockError};

use crate::fork::{CriticalSection, held_off};

/// It stays usable after a panic, which the entry points turn into an error code.
#[derive(Debug, Default)]
pub struct Mutex<T>(std::sync::Mutex<T>);

pub struct MutexGuard<'a, T> {
    guard: std::sync::MutexGuard<'a, T>,
    /// Last, so that it ends after the unlocking.
    _section: CriticalSection,
}

impl<T> Mutex<T> {
    pub const fn new(value: T) -> Self {
        Self(std::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        let _section = CriticalSection::enter();
        MutexGuard { guard: self.0.lock().unwrap_or_else(PoisonError::into_inner), _section }
    }

    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        let _section = CriticalSection::enter();
        let guard = match self.0.try_lock() {
            Ok(guard) => guard,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return None,
        };
        Some(MutexGuard { guard, _section })
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}

/// A forked child finds it either empty or full.
#[derive(Debug)]
pub struct OnceLock<T>(std::sync::OnceLock<T>);

impl<T> OnceLock<T> {
    pub const fn new() -> Self {
        Self(std::sync::OnceLock::new())
    }

    pub fn get(&self) -> Option<&T> {
        self.0.get()
    }

    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.get().unwrap_or_else(|| held_off(|| self.0.get_or_init(make)))
    }

    /// Gives `value` back if the cell is full.
    pub fn set(&self, value: T) -> Result<(), T> {
        held_off(|| self.0.set(value))
    }
}

impl<T> Default for OnceLock<T> {
    fn default() -> Self {
        Self::new()
    }
}
