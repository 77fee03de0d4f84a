//! What a thread lends to the kernels that it runs: memory, a stack and a floating-point mode.
//!
//! Kernels always get a stack of Weft's own, because a host thread's may be small or nearly used up.

use std::cell::Cell;
use std::ops::Range;

use weft_abi::launch::{CpuEntry, CpuLaunch, CpuScratch};
use weft_runtime::Result;

use crate::info::LOCAL_MEMORY;
use crate::mapping::Mapping;

const STACK: usize = 2 << 20;
/// The private memory that a thread starts with.
const USUAL_PRIVATE: usize = 1 << 20;

/// Round to nearest, no exception traps, denormals kept.
const MXCSR_IEEE: u32 = 0x1f80;
/// Denormal inputs and results are zero.
const MXCSR_FLUSH: u32 = 0x8040;

/// The stack, then local memory, then private memory.
struct Scratch(Mapping);

thread_local!(static KEPT: Cell<Option<Scratch>> = const { Cell::new(None) });

/// One kernel with what it needs.
pub struct Call<'a> {
    pub entry: CpuEntry,
    pub launch: &'a CpuLaunch,
    pub private_size: usize,
    pub flush_denormals: bool,
}

// SAFETY: kernels only read the launch record, and are made to run on many threads at once.
unsafe impl Sync for Call<'_> {}

impl Call<'_> {
    /// # Safety
    /// The record suits the entry, the addresses in it and in its arguments are alive, and `groups` are its own.
    pub unsafe fn run(&self, groups: Range<usize>) -> Result<()> {
        const FIXED: usize = STACK + LOCAL_MEMORY as usize;
        // In an exit handler the thread's variables are gone, and the memory serves one call only.
        let kept = KEPT.try_with(Cell::take).ok().flatten();
        let Scratch(memory) = match kept.filter(|kept| kept.0.size() >= FIXED + self.private_size) {
            Some(kept) => kept,
            None => Scratch(Mapping::new(FIXED + self.private_size.max(USUAL_PRIVATE), "a kernel's private memory")?),
        };
        let local = memory.start().wrapping_add(STACK);
        let scratch = CpuScratch {
            local,
            local_size: LOCAL_MEMORY,
            private: memory.start().wrapping_add(FIXED),
            private_size: (memory.size() - FIXED) as u64,
        };
        let setting = Setting {
            entry: self.entry,
            stack: local,
            mxcsr: MXCSR_IEEE | if self.flush_denormals { MXCSR_FLUSH } else { 0 },
        };
        // SAFETY: the caller answers for the launch, and the stack and the scratch areas are this thread's alone.
        unsafe { enter(self.launch, &scratch, groups.start as u64, groups.end as u64, &setting) };
        let _ = KEPT.try_with(|kept| kept.set(Some(Scratch(memory))));
        Ok(())
    }
}

#[repr(C)]
struct Setting {
    entry: CpuEntry,
    stack: *mut u8,
    mxcsr: u32,
}

/// Calls `setting.entry` with the first four arguments, on that stack and in that mode, and restores both.
///
/// It is assembly because Rust code must not run in any mode but the default.
#[unsafe(naked)]
unsafe extern "C" fn enter(launch: &CpuLaunch, scratch: &CpuScratch, first: u64, end: u64, setting: &Setting) {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "sub rsp, 16",
        "stmxcsr [rbp - 8]",
        "ldmxcsr [r8 + {mxcsr}]",
        "mov rsp, [r8 + {stack}]",
        "call [r8 + {entry}]",
        "ldmxcsr [rbp - 8]",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
        entry = const std::mem::offset_of!(Setting, entry),
        stack = const std::mem::offset_of!(Setting, stack),
        mxcsr = const std::mem::offset_of!(Setting, mxcsr),
    )
}
