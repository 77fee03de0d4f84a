//! What a kernel that checks itself tells the sanitizer, when it is compiled and as it runs.

use serde::{Deserialize, Serialize};

/// The checks in one kernel.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checks {
    /// The kernel takes a pointer to [`Hooks`] as a further argument, at this offset in the argument block.
    pub hooks_offset: u32,
    pub sites: Vec<Site>,
    /// What pointers may be derived from. The first two are [`UNKNOWN_OBJECT`] and [`INTERNAL_OBJECT`].
    pub objects: Vec<Object>,
    /// A power of two that divides the size and the address of each write to global or local memory.
    pub granule: u32,
    /// The size of the largest access that [`Hooks::access`] may have to divert.
    pub largest_access: u32,
    /// Whether the kernel has a fence or an atomic that can publish earlier writes.
    pub releases: bool,
}

/// Stands for whatever a pointer that was loaded, or made from an integer, points to.
pub const UNKNOWN_OBJECT: u32 = 0;
/// Stands for the memory that built-in functions keep to themselves.
pub const INTERNAL_OBJECT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Object {
    pub kind: ObjectKind,
    /// Whether some write may be derived from it.
    pub is_written: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ObjectKind {
    Unknown,
    Internal,
    /// A pointer, by its index among the kernel's arguments.
    Argument(u32),
    /// The name is empty if it is not known.
    Variable {
        name: String,
        size: u64,
        space: Space,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Space {
    Global,
    Constant,
    Local,
    Private,
}

/// A place in the kernel that calls a hook.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Site {
    pub location: Option<Location>,
    pub writes: bool,
    /// Atomic accesses do not race with each other. A `volatile` read counts as one, as OpenCL 1.x has no other.
    pub is_atomic: bool,
    /// Whether the kernel learns through it what another work-item has done.
    pub acquires: bool,
    /// Whether it is an atomic write that publishes earlier accesses without a fence.
    pub releases: bool,
    /// After a fence a `volatile` write counts as atomic, as it is how OpenCL 1.x sets a flag.
    pub is_volatile: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The line itself, if the program holds its source.
    pub text: Option<String>,
}

/// The start of a worker's checker. `item` is a linear local id, and `site` and `object` index [`Checks`].
#[repr(C)]
pub struct Hooks {
    /// Precedes each access, and returns the address to use: `address`, or that of a harmless place.
    ///
    /// `origin` is the pointer to `object` from which `address` was derived. `value` is null, or the bytes to write.
    pub access: unsafe extern "C" fn(
        hooks: *mut Hooks,
        site: u32,
        item: u32,
        address: u64,
        size: u64,
        origin: u64,
        object: u32,
        value: *const u8,
    ) -> u64,
    /// Precedes each barrier of the work-group, whose `cl_mem_fence_flags` are `fences`.
    pub arrive: unsafe extern "C" fn(hooks: *mut Hooks, site: u32, item: u32, fences: u32),
    /// Follows each barrier of the work-group.
    pub resume: unsafe extern "C" fn(hooks: *mut Hooks, item: u32),
    /// Follows each barrier of a sub-group.
    pub sub_group_barrier: unsafe extern "C" fn(hooks: *mut Hooks, item: u32),
    /// Precedes each fence.
    pub fence: unsafe extern "C" fn(hooks: *mut Hooks, item: u32),
    /// Precedes the work-item's share of an asynchronous copy that was given `event`, and returns the copy's event.
    pub begin_copy: unsafe extern "C" fn(hooks: *mut Hooks, item: u32, event: u64) -> u64,
    pub end_copy: unsafe extern "C" fn(hooks: *mut Hooks, item: u32),
    /// Precedes the barrier of `wait_group_events`, whose list is at the address `events`.
    pub wait_for_copies: unsafe extern "C" fn(hooks: *mut Hooks, item: u32, count: u32, events: u64),
}
