//! The launches, markers and events that descend from one launch of the host's, and which of them may run.

use std::collections::HashMap;

use weft_abi::gpu::{QUEUE_COUNTERS, command};

use super::log::Entry;

/// The id of the host's launch.
pub const ROOT: u64 = 0;

/// A launch or a marker that is not complete.
struct Node {
    parent: Option<u64>,
    event: u64,
    /// One until it has ended itself, and one for each child that is not complete.
    open: u64,
    waits: u64,
    /// What it runs once it waits for nothing.
    entry: Option<Entry>,
    /// The first error of what it waited for, of itself or of a descendant; otherwise zero.
    status: i32,
    started: u64,
    ended: u64,
}

enum Event {
    Pending { waiters: Vec<u64>, captures: Vec<u64> },
    Resolved { status: i32, times: [u64; 2] },
}

/// Times are in nanoseconds, on any one clock.
pub struct Graph {
    nodes: HashMap<u64, Node>,
    events: HashMap<u64, Event>,
    next_id: u64,
    /// The newest is last. Taking those first keeps the breadth of a recursion bounded.
    ready: Vec<(u64, Entry)>,
    /// Nodes that have ended, still to be counted as such. A list keeps deep nests off the stack.
    ending: Vec<u64>,
    /// The bytes of each queue that waiting commands hold.
    pub queued: [u64; QUEUE_COUNTERS],
    /// Results of `capture_event_profiling_info`, and the addresses where they are due.
    pub captured: Vec<(u64, [u64; 2])>,
    /// The events of launches that have become complete, with their times.
    pub timed: Vec<(u64, [u64; 2])>,
    /// The root's status, once it is complete.
    pub status: Option<i32>,
}

impl Graph {
    pub fn new() -> Self {
        let root = Node { parent: None, event: 0, open: 1, waits: 0, entry: None, status: 0, started: 0, ended: 0 };
        Self {
            nodes: HashMap::from([(ROOT, root)]),
            events: HashMap::new(),
            next_id: ROOT + 1,
            ready: Vec::new(),
            ending: Vec::new(),
            queued: [0; QUEUE_COUNTERS],
            captured: Vec::new(),
            timed: Vec::new(),
            status: None,
        }
    }

    pub fn open_commands(&self) -> usize {
        self.nodes.len()
    }

    /// Takes in what a launch wrote. All of that must come before [`Self::end`] for the launch.
    pub fn add(&mut self, entry: Entry) {
        let fixed = entry.command;
        match fixed.kind {
            command::SET_STATUS if fixed.operand as i32 <= 0 => self.resolve(fixed.event, fixed.operand as i32, [0; 2]),
            command::CAPTURE => match self.events.entry(fixed.event).or_insert_with(Event::pending) {
                Event::Pending { captures, .. } => captures.push(fixed.operand),
                Event::Resolved { times, .. } => self.captured.push((fixed.operand, *times)),
            },
            command::LAUNCH | command::MARKER => self.add_node(entry),
            _ => {}
        }
    }

    fn add_node(&mut self, entry: Entry) {
        let Some(parent) = self.nodes.get_mut(&entry.command.parent) else { return };
        parent.open += 1;
        let id = self.next_id;
        self.next_id += 1;
        let (mut waits, mut status) = (0, 0);
        for &event in &entry.waits {
            match self.events.entry(event).or_insert_with(Event::pending) {
                Event::Pending { waiters, .. } => {
                    waiters.push(id);
                    waits += 1;
                }
                Event::Resolved { status: waited, .. } => keep_first_error(&mut status, *waited),
            }
        }
        self.queued[entry.queue_counter()] += entry.command.size;
        let (parent, event) = (Some(entry.command.parent), entry.command.event);
        self.nodes.insert(id, Node { parent, event, open: 1, waits, entry: Some(entry), status, started: 0, ended: 0 });
        if waits == 0 {
            self.release(id);
        }
    }

    fn release(&mut self, id: u64) {
        let Some(node) = self.nodes.get_mut(&id) else { return };
        let Some(entry) = node.entry.take() else { return };
        self.queued[entry.queue_counter()] -= entry.command.size;
        if entry.command.kind == command::LAUNCH && node.status == 0 {
            self.ready.push((id, entry));
        } else {
            self.ending.push(id);
        }
    }

    fn resolve(&mut self, event: u64, status: i32, times: [u64; 2]) {
        let state = self.events.entry(event).or_insert_with(Event::pending);
        let Event::Pending { waiters, captures } = state else { return };
        self.captured.extend(captures.iter().map(|&address| (address, times)));
        let waiters = std::mem::take(waiters);
        *state = Event::Resolved { status, times };
        for id in waiters {
            let Some(node) = self.nodes.get_mut(&id) else { continue };
            keep_first_error(&mut node.status, status);
            node.waits -= 1;
            if node.waits == 0 {
                self.release(id);
            }
        }
    }

    /// Notes that a launch's own work-items have ended, or that it could not run.
    pub fn end(&mut self, id: u64, status: i32, started: u64, ended: u64) {
        if let Some(node) = self.nodes.get_mut(&id) {
            keep_first_error(&mut node.status, status);
            (node.started, node.ended) = (started, ended);
            self.ending.push(id);
        }
    }

    /// Completes all that can be, and returns up to `limit` launches to run. None are left if it returns none.
    pub fn advance(&mut self, now: u64, limit: usize) -> Vec<(u64, Entry)> {
        while let Some(id) = self.ending.pop() {
            let Some(node) = self.nodes.get_mut(&id) else { continue };
            node.open -= 1;
            if node.open == 0 {
                self.complete(id, now);
            }
        }
        self.ready.split_off(self.ready.len().saturating_sub(limit))
    }

    fn complete(&mut self, id: u64, now: u64) {
        let Some(node) = self.nodes.remove(&id) else { return };
        if node.event != 0 {
            let times = if node.ended == 0 { [0; 2] } else { [node.ended - node.started, now - node.started] };
            self.timed.push((node.event, times));
            self.resolve(node.event, node.status, times);
        }
        match node.parent.and_then(|id| Some((id, self.nodes.get_mut(&id)?))) {
            Some((id, parent)) => {
                keep_first_error(&mut parent.status, node.status);
                self.ending.push(id);
            }
            None => self.status = Some(node.status),
        }
    }
}

impl Event {
    fn pending() -> Self {
        Self::Pending { waiters: Vec::new(), captures: Vec::new() }
    }
}

fn keep_first_error(status: &mut i32, next: i32) {
    if *status == 0 {
        *status = next;
    }
}

#[cfg(test)]
mod tests {
    use weft_abi::gpu::Command;

    use super::*;

    fn entry(kind: u64, parent: u64, event: u64, operand: u64, waits: &[u64]) -> Entry {
        let command = Command { kind, parent, event, operand, size: 8, ..Command::default() };
        Entry { command, waits: waits.to_vec(), local_sizes: Vec::new(), literal: Vec::new() }
    }

    fn only(ready: Vec<(u64, Entry)>) -> (u64, u64) {
        assert_eq!(ready.len(), 1);
        (ready[0].0, ready[0].1.command.operand)
    }

    #[test]
    fn an_event_waits_for_descendants() {
        let mut graph = Graph::new();
        graph.add(entry(command::LAUNCH, ROOT, 1, 10, &[]));
        graph.add(entry(command::LAUNCH, ROOT, 0, 30, &[1]));
        graph.add(entry(command::CAPTURE, ROOT, 1, 0xbeef, &[]));
        graph.end(ROOT, 0, 1, 2);
        let (first, _) = only(graph.advance(2, 9));
        graph.add(entry(command::LAUNCH, first, 0, 20, &[]));
        graph.end(first, 0, 3, 5);
        let (grandchild, block) = only(graph.advance(5, 9));
        assert_eq!((block, graph.queued[0]), (20, 8));
        graph.end(grandchild, 0, 6, 9);
        let (last, block) = only(graph.advance(9, 9));
        assert_eq!((block, graph.status, &graph.captured[..]), (30, None, &[(0xbeef, [2, 6])][..]));
        graph.end(last, 0, 10, 11);
        assert!(graph.advance(11, 9).is_empty());
        assert_eq!(graph.status, Some(0));
    }

    #[test]
    fn a_failed_event_fails_its_waiters_and_the_root() {
        let mut graph = Graph::new();
        graph.add(entry(command::MARKER, ROOT, 2, 0, &[1]));
        graph.add(entry(command::LAUNCH, ROOT, 0, 0, &[2]));
        graph.add(entry(command::SET_STATUS, ROOT, 1, -7_i64 as u64, &[]));
        graph.end(ROOT, 0, 1, 2);
        assert!(graph.advance(2, 9).is_empty());
        assert_eq!(graph.status, Some(-7));
    }

    #[test]
    fn a_deep_nest_needs_no_stack() {
        let (mut graph, mut id) = (Graph::new(), ROOT);
        for _ in 0..100_000 {
            graph.add(entry(command::LAUNCH, id, 0, 0, &[]));
            graph.end(id, 0, 1, 1);
            id = only(graph.advance(1, 9)).0;
        }
        graph.end(id, 0, 1, 1);
        graph.advance(1, 9);
        assert_eq!((graph.status, graph.open_commands()), (Some(0), 0));
    }
}
