//! The ICD dispatch table, and functions by name.

use std::ffi::c_void;
use std::sync::LazyLock;

use weft_runtime::cl::cl_icd::cl_icd_dispatch;

use crate::ffi::Entry;
use crate::{context, device, event, memory, native_kernel, platform, program, queue, semaphore, unsupported};

const CORE: &[&[Entry]] = &[
    platform::ENTRY_POINTS,
    device::ENTRY_POINTS,
    context::ENTRY_POINTS,
    queue::ENTRY_POINTS,
    event::ENTRY_POINTS,
    semaphore::ENTRY_POINTS,
    native_kernel::ENTRY_POINTS,
];

const AREAS: &[&[&[Entry]]] = &[CORE, memory::TABLES, program::TABLES];

const SLOT: usize = size_of::<usize>();

fn entries() -> impl Iterator<Item = &'static Entry> {
    AREAS.iter().copied().flatten().copied().flatten()
}

pub fn table() -> *const c_void {
    static TABLE: LazyLock<[usize; size_of::<cl_icd_dispatch>() / SLOT]> = LazyLock::new(|| {
        let mut table = [(unsupported::any_other as *const c_void).expose_provenance(); _];
        for entry in entries().chain(unsupported::ENTRY_POINTS) {
            if let Some(offset) = entry.slot {
                table[offset / SLOT] = (entry.address)().expose_provenance();
            }
        }
        table
    });
    TABLE.as_ptr().cast()
}

pub fn function_address(name: &[u8]) -> Option<*const c_void> {
    entries().find(|entry| entry.name.as_bytes() == name).map(|entry| (entry.address)())
}
