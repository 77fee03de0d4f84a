//! The asynchronous copies of one group. Weft makes them at once, but a kernel may rely on one only after its wait.

use std::collections::HashMap;

use crate::race::{AGENTS, Time};

/// Events are numbered from 1, and the numbers come round again.
pub type Event = u32;

#[derive(Clone, Copy, Default)]
struct Item {
    /// The event that it made last. All work-items make the same ones in the same order.
    newest: Event,
    /// The event of the copy that it is doing its share of.
    current: Option<Event>,
}

#[derive(Default)]
pub struct Copies {
    /// Empty until the first copy.
    items: Vec<Item>,
    /// When each event that has not been waited for began.
    pending: HashMap<Event, Time>,
    /// What work-items wait for at the barrier that they are gathering at. `None` is a value that names no event.
    awaited: Vec<Option<Event>>,
}

fn as_event(value: u64) -> Option<Event> {
    Event::try_from(value).ok().filter(|event| (1..AGENTS).contains(event))
}

impl Copies {
    /// Returns the copy's event: `given` if that is one, and otherwise a new one.
    pub fn begin(&mut self, item: u32, given: u64, now: Time) -> Event {
        self.items.resize(self.items.len().max(item as usize + 1), Item::default());
        let item = &mut self.items[item as usize];
        let event = as_event(given).unwrap_or_else(|| {
            item.newest = item.newest % (AGENTS - 1) + 1;
            item.newest
        });
        item.current = Some(event);
        self.pending.entry(event).or_insert(now);
        event
    }

    pub fn end(&mut self, item: u32) {
        self.items[item as usize].current = None;
    }

    /// The copy that the work-item's accesses are a part of.
    #[inline]
    pub fn current(&self, item: u32) -> Option<Event> {
        self.items.get(item as usize)?.current
    }

    pub fn wait(&mut self, event: u64) {
        self.awaited.push(as_event(event));
    }

    /// Ends the waits. One for an unknown event ends every copy, since nothing says which was meant.
    pub fn pass_barrier(&mut self) {
        for event in self.awaited.drain(..) {
            match event {
                Some(event) => _ = self.pending.remove(&event),
                None => self.pending.clear(),
            }
        }
    }

    /// Whether an access at `time` by the copies of `event` has yet to be waited for.
    pub fn is_pending(&self, event: Event, time: Time) -> bool {
        self.pending.get(&event).is_some_and(|&began| time >= began)
    }
}
