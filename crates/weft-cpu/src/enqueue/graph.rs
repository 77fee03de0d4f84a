//! The commands and events of one family. Nothing here recurses, so a nest of any depth takes constant stack.

use std::collections::VecDeque;
use std::mem::take;
use std::sync::Arc;

use smallvec::SmallVec;
use weft_runtime::cl::CL_COMPLETE;
use weft_runtime::clock::now;
use weft_runtime::{Error, Result, ensure, reserve};

use super::Room;
use crate::info::MAX_DEVICE_EVENTS;

/// A place in the graph. Places are reused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Id(u32);

pub const ROOT: Id = Id(0);

/// Stops a recursion without end before it takes the host's memory.
const MAX_NODES: usize = 1 << 22;

/// What a kernel puts into a queue.
pub struct Command<J> {
    /// An index of the family's queues.
    pub queue: usize,
    /// `None` for a marker.
    pub child: Option<J>,
}

/// A launch, a marker or a user event.
#[derive(Default)]
struct Node {
    /// Tells this node's handle from those of earlier ones in its place.
    serial: u32,
    /// The kernels' references. The node goes once it has none and has ended.
    references: u32,
    /// `None` until it and all its descendants have ended.
    status: Option<i32>,
    is_user_event: bool,
    parent: Option<Id>,
    /// What it waits for before it can start.
    blockers: u32,
    /// Its own work, and the children that have not ended.
    open: u32,
    /// The status that it will end with.
    failure: i32,
    /// The children, until its own work has ended.
    held: SmallVec<[Id; 4]>,
    dependents: SmallVec<[Id; 4]>,
    started: u64,
    /// Nanoseconds from its start to the end of its own work, and to the end of its descendants'.
    durations: [u64; 2],
    /// Where `capture_event_profiling_info` wants the durations.
    capture: Option<usize>,
}

pub struct Graph<J> {
    nodes: Vec<Node>,
    /// For each node, its command until that is taken to be run.
    commands: Vec<Option<Command<J>>>,
    free: Vec<Id>,
    /// Mostly a stack, so that a recursion is walked depth first and few launches are pending at once.
    ready: VecDeque<Id>,
    taken: u64,
    /// The nodes that kernels hold references to.
    events: u32,
    error: Option<Error>,
}

impl<J> Graph<J> {
    /// A graph of only the running [`ROOT`].
    pub fn new() -> Self {
        // The graph's own reference keeps the root's status.
        let root = Node { open: 1, references: 1, ..Node::default() };
        let (nodes, commands) = (vec![root], vec![None]);
        Self { nodes, commands, free: Vec::new(), ready: VecDeque::new(), taken: 0, events: 0, error: None }
    }

    fn node(&mut self, id: Id) -> &mut Node {
        &mut self.nodes[id.0 as usize]
    }

    fn insert(&mut self, node: Node) -> Id {
        let id = self.free.pop().unwrap_or_else(|| {
            self.nodes.push(Node::default());
            self.commands.push(None);
            Id(self.nodes.len() as u32 - 1)
        });
        let place = self.node(id);
        *place = Node { serial: place.serial.wrapping_add(1), open: 1, ..node };
        id
    }

    /// The event behind a kernel's `clk_event_t`, if it is valid.
    pub fn find(&self, handle: u64) -> Option<Id> {
        let (id, serial) = (Id(handle as u32), (handle >> 32) as u32);
        let node = self.nodes.get(id.0 as usize)?;
        (id != ROOT && node.serial == serial && node.references > 0).then_some(id)
    }

    pub fn has_room_for_command(&mut self) -> bool {
        let used = self.nodes.len() - self.free.len();
        used < MAX_NODES && reserve::check().is_ok() && (used < self.nodes.capacity() || self.grow())
    }

    /// Doubles every list, so that ending the nodes needs no memory. They reach hundreds of MiB, which may not be there.
    #[cold]
    fn grow(&mut self) -> bool {
        let (old, new) = (self.nodes.len(), 16.max(2 * self.nodes.len()));
        let grown = self.nodes.try_reserve_exact(new - old).is_ok()
            && self.commands.try_reserve_exact(new - old).is_ok()
            && self.free.try_reserve_exact(new - self.free.len()).is_ok()
            && self.ready.try_reserve_exact(new - self.ready.len()).is_ok()
            && reserve::check().is_ok();
        if !grown {
            // They may have taken the reserve, which is for work in hand.
            self.nodes.shrink_to(old);
            self.commands.shrink_to(old);
            self.free.shrink_to(old);
            self.ready.shrink_to(old);
        }
        grown
    }

    pub fn has_room_for_event(&self) -> bool {
        self.events < MAX_DEVICE_EVENTS
    }

    /// Gives a kernel the first reference to a new node.
    pub fn hand_out(&mut self, id: Id) -> u64 {
        self.events += 1;
        self.node(id).references = 1;
        u64::from(self.node(id).serial) << 32 | u64::from(id.0)
    }

    pub fn retain(&mut self, id: Id) {
        self.node(id).references += 1;
    }

    pub fn release(&mut self, id: Id) {
        self.node(id).references -= 1;
        if self.node(id).references == 0 {
            self.events -= 1;
            if self.node(id).status.is_some() {
                self.free.push(id);
            }
        }
    }

    pub fn add_user_event(&mut self) -> Id {
        self.insert(Node { is_user_event: true, ..Node::default() })
    }

    pub fn set_user_event(&mut self, id: Id, status: i32) {
        let node = self.node(id);
        if node.is_user_event && node.status.is_none() && status <= CL_COMPLETE {
            node.failure = status;
            self.close(id);
        }
    }

    pub fn add_command(&mut self, parent: Id, command: Command<J>, wait_list: &[Id]) -> Id {
        let id = self.insert(Node { parent: Some(parent), blockers: 1, ..Node::default() });
        self.commands[id.0 as usize] = Some(command);
        self.node(parent).open += 1;
        self.node(parent).held.push(id);
        for &earlier in wait_list {
            match self.node(earlier).status {
                Some(status) => self.fail(id, status),
                None => {
                    self.node(earlier).dependents.push(id);
                    self.node(id).blockers += 1;
                }
            }
        }
        id
    }

    /// # Safety
    /// Two `u64`s at `address` stay writable while the family runs.
    pub unsafe fn capture(&mut self, id: Id, address: usize) {
        let node = self.node(id);
        node.capture = Some(address);
        if node.status.is_some() {
            node.write_capture();
        }
    }

    pub fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    /// A child to run. Markers, and children whose wait list failed, are ended on the way.
    pub fn next(&mut self, queues: &[Arc<Room>]) -> Option<(Id, J)> {
        while let Some(id) = self.take_ready() {
            let command = self.commands[id.0 as usize].take().expect("a command becomes ready once");
            queues[command.queue].give_back();
            match command.child.filter(|_| self.node(id).failure == CL_COMPLETE) {
                Some(child) => return Some((id, child)),
                None => self.close(id),
            }
        }
        None
    }

    fn take_ready(&mut self) -> Option<Id> {
        // Now and then the oldest, or a launch that enqueues itself until a sibling has run would do so for ever.
        self.taken += 1;
        if self.taken >= 1024 && self.taken.is_power_of_two() { self.ready.pop_front() } else { self.ready.pop_back() }
    }

    /// Notes that a launch's own work-items have ended, and lets its children go.
    pub fn work_ended(&mut self, id: Id, start: u64, end: u64, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.fail(id, error.code());
            self.error.get_or_insert(error);
        }
        let node = self.node(id);
        (node.started, node.durations) = (start, [end - start; 2]);
        let children = take(&mut node.held);
        let unobserved = node.references == 0 && node.dependents.is_empty() && node.capture.is_none();
        let replaceable = unobserved && node.failure == CL_COMPLETE;
        // Backwards, so that the stack gives them back in the order of their enqueueing.
        children.iter().rev().for_each(|&child| self.unblock(child));
        match children[..] {
            // An only child takes its parent's place, so that an iteration of any length needs no more memory.
            [heir] if replaceable => {
                self.node(heir).parent = self.node(id).parent;
                self.free.push(id);
            }
            _ => self.close(id),
        }
    }

    /// How the family ended, once nothing is ready or running.
    pub fn outcome(&mut self, queues: &[Arc<Room>]) -> Result<()> {
        let stuck = self.commands.iter_mut().filter_map(Option::take);
        let stuck = stuck.inspect(|command| queues[command.queue].give_back()).count();
        self.error.take().map_or(Ok(()), Err)?;
        ensure!(stuck == 0, CL_OUT_OF_RESOURCES, "{stuck} commands on the device wait for events that nothing can end");
        match self.node(ROOT).failure {
            CL_COMPLETE => Ok(()),
            status => Err(Error::new(status, "a command on the device waited for an event that failed")),
        }
    }

    fn fail(&mut self, id: Id, status: i32) {
        let node = self.node(id);
        if node.failure == CL_COMPLETE {
            node.failure = status;
        }
    }

    fn unblock(&mut self, id: Id) {
        self.node(id).blockers -= 1;
        if self.node(id).blockers == 0 {
            self.ready.push_back(id);
        }
    }

    /// Closes one open part of a node, and ends it and its ancestors as they run out of them.
    fn close(&mut self, first: Id) {
        let mut id = first;
        loop {
            let node = self.node(id);
            node.open -= 1;
            if node.open > 0 {
                return;
            }
            let (status, parent) = (node.failure, node.parent);
            node.status = Some(status);
            if id != first && (node.references > 0 || node.capture.is_some()) {
                node.durations[1] = now() - node.started;
            }
            node.write_capture();
            for dependent in take(&mut node.dependents) {
                self.fail(dependent, status);
                self.unblock(dependent);
            }
            if self.node(id).references == 0 {
                self.free.push(id);
            }
            let Some(parent) = parent else { return };
            self.fail(parent, status);
            id = parent;
        }
    }
}

impl Node {
    fn write_capture(&mut self) {
        if let Some(address) = self.capture.take() {
            // SAFETY: the promise of `Graph::capture`.
            unsafe { std::ptr::with_exposed_provenance_mut::<[u64; 2]>(address).write_unaligned(self.durations) };
        }
    }
}
