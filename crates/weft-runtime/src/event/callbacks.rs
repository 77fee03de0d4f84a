//! Calling the application back.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;

use super::{Callback, Event};
use crate::cl::{CL_COMPLETE, cl_int};
use crate::sync::thread_local;

/// A callback may resolve an event whose callback resolves the next, without end. Past this depth they take turns.
const MAX_DEPTH: u32 = 16;

type Postponed = (Arc<Event>, cl_int, Callback);

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    static POSTPONED: RefCell<VecDeque<Postponed>> = const { RefCell::new(VecDeque::new()) };
}

/// Calls `callbacks`, each of which waited for a status, in the order of those. `status` is the event's.
pub fn call_all(event: &Arc<Event>, status: cl_int, mut callbacks: Vec<(cl_int, Callback)>) {
    callbacks.sort_by_key(|(trigger, _)| -trigger);
    for (trigger, callback) in callbacks {
        call(event, if status < CL_COMPLETE { status } else { trigger }, callback);
    }
}

fn call(event: &Arc<Event>, status: cl_int, callback: Callback) {
    let depth = DEPTH.with(Cell::get);
    // A thread's list is gone in its exit handlers.
    if depth > MAX_DEPTH && POSTPONED.try_with(|_| ()).is_ok() {
        return POSTPONED.with(|postponed| postponed.borrow_mut().push_back((event.clone(), status, callback)));
    }
    DEPTH.with(|current| current.set(depth + 1));
    callback(event, status);
    if depth == MAX_DEPTH {
        while let Ok(Some((event, status, callback))) = POSTPONED.try_with(|list| list.borrow_mut().pop_front()) {
            callback(&event, status);
        }
    }
    DEPTH.with(|current| current.set(depth));
}
