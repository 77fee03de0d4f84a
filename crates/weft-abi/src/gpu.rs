//! How the GPU device calls kernels, and what they write for it.
//!
//! A kernel's parameters are a [`Launch`] and then each argument's slot. A block kernel has one, the address of a
//! table of [`BlockLaunch`]es, so that siblings share one driver launch: `ctaid.y` picks the row, `ctaid.x` is the
//! linear group id, and `tid.x` the linear local id. Groups and threads past a row's range end at once.
//!
//! `weft-builtins/cl/gpu/enqueue.cl` declares the same layouts in OpenCL C.

use serde::{Deserialize, Serialize};

use crate::launch::{Environment, LOCAL_ALIGN, Range};

/// The oldest compute capability.
pub const OLDEST_SM: u32 = 70;
pub const WARP_SIZE: u32 = 32;
/// The sizes that a kernel may require. Smaller sub-groups share a warp.
pub const SUB_GROUP_SIZES: [u32; 3] = [8, 16, WARP_SIZE];
/// Every kernel can run groups of this size.
pub const MAX_GROUP_SIZE: u32 = 1024;
pub const MAX_LOCAL_SIZE: [u32; 3] = [1024, 1024, 64];
/// The most groups of one driver launch.
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
/// The bytes of local memory that a program may use.
pub const LOCAL_MEMORY: u32 = 48 << 10;
/// Shared memory before local memory starts, so that no variable lies at the null pointer.
pub const LOCAL_START: u32 = LOCAL_ALIGN as u32;

/// The shared memory that one group's local memory takes.
pub fn padded_local_memory(local_memory: u64) -> u64 {
    local_memory.next_multiple_of(LOCAL_ALIGN as u64)
}

/// The groups of the range that one group of the grid runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Merged {
    pub groups: [u32; 3],
    /// The bytes that all but the first need, after the first one's local memory.
    pub further_local_memory: u32,
}

impl Merged {
    pub const ONE: Self = Self { groups: [1; 3], further_local_memory: 0 };
}

/// One driver launch: a box of an NDRange's groups, all of one size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Launch {
    pub range: Range,
    pub environment: Environment,
    pub first_group: [u64; 3],
}

/// One launch of a block kernel.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct BlockLaunch {
    pub launch: Launch,
    /// The address of the argument block.
    pub args: u64,
    /// What [`Environment::parent`] points to.
    pub parent: Parent,
}

/// A running launch, as the commands that it enqueues name it.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Parent {
    /// The address of the [`Log`].
    pub log: u64,
    pub id: u64,
}

/// On-device queues share this many counters, by [`queue_handle`]'s number.
pub const QUEUE_COUNTERS: usize = 32;

/// What a kernel holds of an on-device queue. Its commands all go to the launch's [`Log`].
pub fn queue_handle(number: u32, size: u32) -> u64 {
    u64::from(number % QUEUE_COUNTERS as u32) << 32 | u64::from(size.max(1))
}

/// The start of the memory in which kernels leave [`Command`]s for the host. The commands follow.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Log {
    /// The bytes that commands asked for; above `capacity` when some were lost.
    pub used: u64,
    pub capacity: u64,
    /// How many events were made. They are numbered from 1.
    pub events: u64,
    /// The address of two words for each of the first `timed_events` events: what `capture_event_profiling_info`
    /// gives, or zeros while the event's launch is not complete.
    pub times: u64,
    pub timed_events: u64,
    /// Non-zero under `-g`, when a refused command gets its cause and not `CLK_ENQUEUE_FAILURE`.
    pub explains: u64,
    /// The launch that the host enqueued.
    pub root: Parent,
    /// The bytes of each queue that are taken.
    pub queued: [u64; QUEUE_COUNTERS],
}

/// The values of [`Command::kind`].
pub mod command {
    pub const LAUNCH: u64 = 0;
    pub const MARKER: u64 = 1;
    /// `set_user_event_status`; the operand is the status.
    pub const SET_STATUS: u64 = 2;
    /// `capture_event_profiling_info`; the operand is the address for the result.
    pub const CAPTURE: u64 = 3;
}

/// A command's fixed part. Words for the events that it waits on and for its local sizes follow, then the literal.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Command {
    pub kind: u64,
    /// In bytes, with all that follows. A multiple of 8.
    pub size: u64,
    /// The [`Parent::id`] of the launch that wrote it.
    pub parent: u64,
    /// The [`queue_handle`], for launches and markers.
    pub queue: u64,
    /// The command's own event, or zero.
    pub event: u64,
    /// For a launch, the block kernel's index.
    pub operand: u64,
    pub wait_count: u64,
    pub local_count: u64,
    pub work_dim: u64,
    pub global_offset: [u64; 3],
    pub global_size: [u64; 3],
    /// All zero where the device is to choose.
    pub local_size: [u64; 3],
}
