//! What a thread lends to the kernels that it runs: memory, a stack and a floating-point mode.
//!
//! Kernels always get a stack of Weft's own, because a host thread's may be small or nearly used up.

use std::cell::Cell;
use std::ops::Range;

use weft_abi::launch::{CpuEntry, CpuLaunch, CpuScratch, LOCAL_MARGIN};
use weft_runtime::Result;
use weft_system::arch::{FloatMode, call_on_stack};
use weft_system::pages::Pages;

use crate::info::LOCAL_MEMORY;
use crate::pages_for;

/// What a thread starts with.
const USUAL: Needs = Needs { stack: 2 << 20, private: 1 << 20 };
/// The stack beyond a kernel's own frames: for the driver's functions that it calls, and for a signal's handler.
const STACK_MARGIN: usize = 1 << 20;

/// Local memory with its margins.
const LOCAL_AREA: usize = LOCAL_MARGIN + LOCAL_MEMORY as usize + LOCAL_MARGIN;

/// The bytes that a kernel needs of each thread.
#[derive(Clone, Copy)]
pub struct Needs {
    stack: usize,
    private: usize,
}

impl Needs {
    pub fn new(frames: usize, private: usize) -> Self {
        Self { stack: frames.next_multiple_of(STACK_MARGIN) + STACK_MARGIN, private }
    }
}

struct Scratch {
    /// The stack, then local memory, then private memory.
    pages: Pages,
    room: Needs,
}

impl Scratch {
    fn new(needs: Needs) -> Result<Self> {
        let room = Needs { stack: needs.stack.max(USUAL.stack), private: needs.private.max(USUAL.private) };
        let pages = pages_for("a kernel's private memory", room.stack + LOCAL_AREA + room.private)?;
        // A masked load that reaches into a page which was never touched takes hundreds of cycles.
        // SAFETY: the byte lies in the new pages, which nothing else uses yet.
        unsafe { pages.start().add(room.stack + LOCAL_MARGIN - 1).write_volatile(0) };
        Ok(Self { pages, room })
    }

    fn meets(&self, needs: Needs) -> bool {
        self.room.stack >= needs.stack && self.room.private >= needs.private
    }
}

thread_local!(static KEPT: Cell<Option<Scratch>> = const { Cell::new(None) });

/// One kernel with what it needs.
pub struct Call<'a> {
    pub entry: CpuEntry,
    pub launch: &'a CpuLaunch,
    pub needs: Needs,
    pub flush_denormals: bool,
}

// SAFETY: kernels only read the launch record, and are made to run on many threads at once.
unsafe impl Sync for Call<'_> {}

impl Call<'_> {
    /// # Safety
    /// The record suits the entry, the addresses in it and in its arguments are alive, and `groups` are its own.
    pub unsafe fn run(&self, groups: Range<usize>) -> Result<()> {
        // In an exit handler the thread's variables are gone, and the memory serves one call only.
        let kept = KEPT.try_with(Cell::take).ok().flatten().filter(|kept| kept.meets(self.needs));
        let memory = kept.map_or_else(|| Scratch::new(self.needs), Ok)?;
        let stack_top = memory.pages.start().wrapping_add(memory.room.stack);
        let scratch = CpuScratch {
            local: stack_top.wrapping_add(LOCAL_MARGIN),
            local_size: LOCAL_MEMORY,
            private: stack_top.wrapping_add(LOCAL_AREA),
            private_size: memory.room.private as u64,
        };
        let mode = if self.flush_denormals { FloatMode::FlushDenormals } else { FloatMode::KeepDenormals };
        let groups = groups.start as u64..groups.end as u64;
        // SAFETY: the caller answers for the launch, and the stack and the scratch areas are this thread's alone.
        unsafe { call_on_stack(self.entry, self.launch, &scratch, groups, stack_top, mode) };
        let _ = KEPT.try_with(|kept| kept.set(Some(memory)));
        Ok(())
    }
}
