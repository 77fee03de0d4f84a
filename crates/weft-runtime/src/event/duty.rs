//! Work that other threads rely on, and that a thread must pass on before a callback makes it block.
//!
//! A thread that ends events runs the application's callbacks. One of them may wait for the very events that the
//! thread would have ended next.

use std::cell::RefCell;
use std::marker::PhantomData;

use crate::sync::thread_local;

type HandOver = Box<dyn FnOnce()>;

thread_local! {
    /// This thread's duties, the innermost last. `None` has been handed over.
    static DUTIES: RefCell<Vec<Option<HandOver>>> = const { RefCell::new(Vec::new()) };
}

/// A duty of the calling thread. Drop those of one thread in the reverse order of their making.
pub struct Duty {
    /// `None` in a thread's exit handlers, where its list is gone.
    index: Option<usize>,
    _on_one_thread: PhantomData<*const ()>,
}

impl Duty {
    /// `hand_over` runs, with no lock held, if the thread starts to wait for an event while the result lives.
    pub fn new(hand_over: impl FnOnce() + 'static) -> Self {
        let index = DUTIES.try_with(|duties| {
            let mut duties = duties.borrow_mut();
            duties.push(Some(Box::new(hand_over)));
            duties.len() - 1
        });
        Self { index: index.ok(), _on_one_thread: PhantomData }
    }

    pub fn was_handed_over(&self) -> bool {
        self.index.is_some_and(|index| DUTIES.with(|duties| duties.borrow()[index].is_none()))
    }
}

impl Drop for Duty {
    fn drop(&mut self) {
        if self.index.is_some() {
            drop(DUTIES.with(|duties| duties.borrow_mut().pop()));
        }
    }
}

/// Called by a thread that is about to wait for an event.
pub(crate) fn hand_over_all() {
    while let Ok(Some(hand_over)) =
        DUTIES.try_with(|duties| duties.borrow_mut().iter_mut().rev().find_map(Option::take))
    {
        hand_over();
    }
}
