//! Commands that a device orders by itself.
//!
//! A streamed command need not wait on the host for another that is in a stream of the same device. It *follows* it:
//! it is ready as soon as that one has been issued, and its own stream waits for the other's fence.

use std::mem::take;
use std::sync::Arc;

use smallvec::SmallVec;

use super::graph::{Edges, release};
use super::{Edge, Event};
use crate::cl::CL_COMPLETE;
use crate::device::{FenceNumber, Stream};
use crate::{Completion, Queue, Result};

/// Where a command is in its queue's streams.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub stream: usize,
    pub fence: FenceNumber,
}

impl Event {
    pub(super) fn can_follow(&self, earlier: &Event) -> bool {
        let queues = self.queue().zip(earlier.queue());
        self.streamed
            && earlier.streamed
            && queues.is_some_and(|(own, other)| own.device().shares_backend(other.device()))
    }

    /// `None` until the command has been issued, and on a device without streams.
    pub(crate) fn position(&self) -> Option<Position> {
        self.state.lock().position
    }

    /// Asks the stream to end the command as soon as it can, since the host has work to do then.
    pub(super) fn request_end(&self, position: Position) {
        if let Some(stream) = self.queue().and_then(|queue| queue.stream(position.stream)) {
            stream.request(position.fence);
        }
    }

    /// Chooses the command's stream, and has it wait for the `followed` commands that are in others.
    pub(super) fn join_stream(&self, queue: &Queue, followed: &Edges) -> (usize, Result<()>) {
        let running = followed.iter().filter(|(earlier, _)| !earlier.has_ended());
        let running: SmallVec<[_; 4]> =
            running.filter_map(|(earlier, _)| Some((earlier, &**earlier.queue()?, earlier.position()?))).collect();
        let in_this_queue = running.iter().filter(|(_, other, _)| std::ptr::eq(*other, queue));
        let predecessors = in_this_queue.map(|(earlier, _, position)| (position.stream, earlier.sequence));
        let index = queue.choose_stream(self.sequence, predecessors);
        // The latest first, since a wait for that makes those for the same stream's earlier fences needless.
        let joined = running.iter().rev().try_for_each(|(_, other, position)| {
            match queue.stream(index).zip(other.stream(position.stream)) {
                Some((own, other)) if !std::ptr::addr_eq(own, other) => own.wait_for(other, position.fence),
                _ => Ok(()),
            }
        });
        (index, joined)
    }

    /// Has stream number `index` finish `done` when it has passed the command's work.
    /// If that was issued `well`, the command's followers become ready.
    pub(super) fn fence(
        &self,
        (index, stream): (usize, &dyn Stream),
        done: Completion,
        well: bool,
        draining: Option<&Arc<Queue>>,
    ) {
        let position = Position { stream: index, fence: stream.fence(done) };
        let mut state = self.state.lock();
        (state.position, state.may_be_followed) = (Some(position), well && self.streamed);
        let (followers, others): (Edges, Edges) =
            take(&mut state.dependents).into_iter().partition(|(later, _)| well && later.can_follow(self));
        let is_awaited = !(others.is_empty() && state.callbacks.is_empty() && state.sleepers.is_empty());
        state.dependents = others;
        drop(state);
        if is_awaited {
            stream.request(position.fence);
        }
        release(followers, CL_COMPLETE, draining);
    }
}

/// Whether an event of the wait list failed after the command had followed it. All of them have ended.
pub(super) fn any_failed(followed: &Edges) -> bool {
    followed.iter().any(|(earlier, edge)| *edge == Edge::Wait && earlier.status() < CL_COMPLETE)
}
