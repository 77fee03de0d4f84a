//! What kernels call. `weft-builtins/cl/cpu/enqueue.cl` is the other side, and declares the same layouts.

use std::sync::Arc;

use smallvec::SmallVec;
use weft_runtime::error::guarded;
use weft_runtime::trace::SpanId;

use super::Family;
use super::child::{Child, NdRange, sub_group_size};
use super::graph::{Command, Id};

/// `CLK_NULL_EVENT`.
const NULL_EVENT: u64 = u64::MAX;
/// `CLK_ENQUEUE_FAILURE`.
const FAILURE: i64 = -101;

/// Why a command was not enqueued, as the `CLK_*` codes.
#[derive(Clone, Copy)]
pub enum Refusal {
    Queue = -102,
    Range = -160,
    WaitList = -57,
    QueueFull = -161,
    ArgumentSize = -51,
    NoEvent = -100,
    Resources = -5,
}

/// What `__weft_parent()` points to: the running launch.
#[repr(C)]
pub struct Parent<'a> {
    call: unsafe extern "C" fn(&Parent, Operation, u64, u64) -> i64,
    pub family: &'a Family,
    id: Id,
    pub span: Option<SpanId>,
}

/// The comments give the two operands.
#[derive(Clone, Copy)]
#[repr(u64)]
#[expect(dead_code, reason = "kernels make the values")]
enum Operation {
    /// The address of a [`Request`].
    Enqueue,
    CreateUserEvent,
    /// An event.
    Retain,
    Release,
    IsValid,
    /// An event and a status.
    SetStatus,
    /// An event and the address of two `ulong`s.
    Capture,
    /// A block.
    SubGroupSize,
    /// A block and the address of a range.
    SubGroupCount,
}

#[repr(C)]
struct Request {
    queue: u64,
    wait_count: u64,
    wait_list: *const u64,
    event: *mut u64,
    /// Null for a marker, which needs none of the rest.
    range: *const NdRange,
    block: u64,
    literal: *const u8,
    literal_size: u64,
    local_count: u64,
    local_sizes: *const u64,
}

impl<'a> Parent<'a> {
    pub fn new(family: &'a Family, id: Id, span: Option<SpanId>) -> Self {
        Self { call, family, id, span }
    }

    pub fn address(&self) -> u64 {
        std::ptr::from_ref(self).expose_provenance() as u64
    }

    /// # Safety
    /// The operands are what `operation` says.
    unsafe fn perform(&self, operation: Operation, first: u64, second: u64) -> i64 {
        let block = || self.family.shared.executable.kernel(first as u32);
        match operation {
            Operation::Enqueue => {
                // SAFETY: the caller's promise.
                let outcome = unsafe { self.enqueue(&*std::ptr::with_exposed_provenance(first as usize)) };
                // The specification gives the cause only to programs that were built with `-g`.
                outcome.map_or_else(|why| if self.family.shared.explains { why as i64 } else { FAILURE }, |()| 0)
            }
            Operation::SubGroupSize => sub_group_size(block()).into(),
            Operation::SubGroupCount => {
                // SAFETY: the caller's promise.
                let range = unsafe { &*std::ptr::with_exposed_provenance::<NdRange>(second as usize) };
                let items = range.resolve(block()).map_or(0, |range| range.local_size.iter().product::<u64>());
                items.div_ceil(sub_group_size(block()).into()) as i64
            }
            Operation::CreateUserEvent => self.family.with_graph(|graph| {
                let event = graph.has_room_for_event().then(|| graph.add_user_event());
                event.map_or(NULL_EVENT, |event| graph.hand_out(event)) as i64
            }),
            _ => self.family.with_graph(|graph| {
                let Some(event) = graph.find(first) else { return 0 };
                match operation {
                    Operation::Retain => graph.retain(event),
                    Operation::Release => graph.release(event),
                    Operation::SetStatus => graph.set_user_event(event, second as i32),
                    // SAFETY: it is global memory, which the root's launch keeps.
                    Operation::Capture if second != 0 => unsafe { graph.capture(event, second as usize) },
                    _ => {}
                }
                1
            }),
        }
    }

    /// # Safety
    /// The request's pointers are null or have what its counts say.
    unsafe fn enqueue(&self, request: &Request) -> Result<(), Refusal> {
        let queues = &self.family.queues;
        let queue = queues.iter().position(|queue| Arc::as_ptr(queue).addr() as u64 == request.queue);
        let queue = queue.ok_or(Refusal::Queue)?;
        // SAFETY: the caller's promise.
        let (range, wait_list, literal, local_sizes) = unsafe {
            (
                request.range.as_ref(),
                slice(request.wait_list, request.wait_count),
                slice(request.literal, request.literal_size),
                slice(request.local_sizes, request.local_count),
            )
        };
        if request.wait_list.is_null() != (request.wait_count == 0) || range.is_none() && wait_list.is_empty() {
            return Err(Refusal::WaitList);
        }
        let child = range.map(|range| Child::new(self, request.block as u32, range, literal, local_sizes));
        let command = Command { queue, child: child.transpose()?.map(Box::new) };

        self.family.with_graph(|graph| {
            let wait_list: Option<SmallVec<[Id; 4]>> = wait_list.iter().map(|&handle| graph.find(handle)).collect();
            let wait_list = wait_list.ok_or(Refusal::WaitList)?;
            if !request.event.is_null() && !graph.has_room_for_event() {
                return Err(Refusal::NoEvent);
            }
            if !graph.has_room_for_command() {
                return Err(Refusal::Resources);
            }
            if !queues[queue].take() {
                return Err(Refusal::QueueFull);
            }
            let id = graph.add_command(self.id, command, &wait_list);
            if !request.event.is_null() {
                // SAFETY: the caller's promise. It may point into the wait list, which has been read by now.
                unsafe { request.event.write(graph.hand_out(id)) };
            }
            Ok(())
        })
    }
}

/// # Safety
/// `start` is null or has `count` elements.
unsafe fn slice<'a, T>(start: *const T, count: u64) -> &'a [T] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, count as usize) } }
}

unsafe extern "C" fn call(parent: &Parent, operation: Operation, first: u64, second: u64) -> i64 {
    // SAFETY: only the built-in functions call this, and they pass what each operation takes.
    guarded(|| Ok(unsafe { parent.perform(operation, first, second) })).unwrap_or(FAILURE)
}
