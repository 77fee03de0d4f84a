//! Which commands may use a shared allocation, so that a blocking free waits for those and for no others.

use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use crate::{Command, Event};

/// A set of the kinds of shared allocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SharedKinds(u8);

impl SharedKinds {
    pub const HOST: Self = Self(1);
    pub const DEVICE: Self = Self(2);
    pub const SHARED: Self = Self(4);
    pub const SVM: Self = Self(8);
    pub const ALL: Self = Self(15);

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(super) fn includes(self, other: Self) -> bool {
        other.without(self).is_empty()
    }
}

/// The shared memory that a command may use.
#[derive(Clone, Debug, Default)]
pub struct SharedUse {
    /// Each points into an allocation or just past it, or else is the host's own.
    pub addresses: SmallVec<[usize; 4]>,
    /// The kinds of which a kernel may reach every allocation.
    pub indirect: SharedKinds,
}

impl SharedUse {
    pub fn is_empty(&self) -> bool {
        self.addresses.is_empty() && self.indirect.is_empty()
    }
}

/// A command that works on memory.
pub trait UsesMemory: Command {
    fn add_shared_use(&self, to: &mut SharedUse);
}

/// Commands that were submitted, with a note on each. It does not keep their events alive.
pub(super) struct Users<Note>(Vec<(Weak<Event>, Note)>);

impl<Note> Default for Users<Note> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<Note> Users<Note> {
    pub fn add(&mut self, event: &Arc<Event>, note: Note) {
        if self.0.len() == self.0.capacity() {
            // It looks into no event, since the last reference to one must not be dropped under a lock.
            self.0.retain(|(event, _)| event.strong_count() > 0);
            // Without this, a nearly full list would be swept at every addition.
            self.0.reserve(self.0.len());
        }
        self.0.push((Arc::downgrade(event), note));
    }

    /// Those whose note is `wanted`. Any that have ended are given for the last time.
    pub fn matching(&mut self, wanted: impl Fn(&Note) -> bool) -> Vec<Arc<Event>> {
        let mut found = Vec::new();
        self.0.retain(|(event, note)| {
            if !wanted(note) {
                return event.strong_count() > 0;
            }
            let Some(event) = event.upgrade() else { return false };
            let is_unfinished = !event.has_ended();
            found.push(event);
            is_unfinished
        });
        found
    }
}
