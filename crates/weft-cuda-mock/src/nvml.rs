//! The management library. It sees every card, in the order of the PCI bus.

use std::ffi::c_char;

use crate::cards::{CARDS, Card};
use crate::{Error, export};

/// # Safety
/// `to` must have room for `text` and a zero.
unsafe fn write_text(to: *mut c_char, text: &str) {
    // SAFETY: the caller's promise.
    unsafe { to.copy_from(format!("{text}\0").as_ptr().cast(), text.len() + 1) }
}

export! {
    fn nvmlInit_v2() {}
    fn nvmlShutdown() {}
    fn nvmlSystemGetCudaDriverVersion(version: *mut i32) { *version = 12080 }
    fn nvmlSystemGetDriverVersion(text: *mut c_char, _size: u32) { write_text(text, "0.mock") }
    fn nvmlDeviceGetCount_v2(count: *mut u32) { *count = CARDS.len() as u32 }

    fn nvmlDeviceGetHandleByIndex_v2(index: u32, card: *mut &'static Card) {
        card.write(CARDS.get(index as usize).ok_or(Error::InvalidValue)?)
    }

    fn nvmlDeviceGetName(card: &Card, text: *mut c_char, _size: u32) { write_text(text, &card.name) }
    fn nvmlDeviceGetUUID(card: &Card, text: *mut c_char, _size: u32) { write_text(text, &card.uuid_text()) }
    fn nvmlDeviceGetCudaComputeCapability(_card: &Card, major: *mut i32, minor: *mut i32) { (*major, *minor) = (8, 6) }
    fn nvmlDeviceGetMemoryInfo(card: &Card, total_free_used: *mut [usize; 3]) { *total_free_used = [card.memory, card.memory, 0] }
    fn nvmlDeviceGetMaxClockInfo(_card: &Card, _clock: u32, megahertz: *mut u32) { *megahertz = 1000 }
    fn nvmlDeviceGetNumGpuCores(card: &Card, cores: *mut u32) { *cores = card.cores }
    fn nvmlDeviceGetEccMode(_card: &Card, now: *mut u32, pending: *mut u32) { (*now, *pending) = (0, 0) }
    fn nvmlDeviceGetMigMode(_card: &Card, now: *mut u32, pending: *mut u32) { (*now, *pending) = (0, 0) }
    fn nvmlDeviceGetVirtualizationMode(_card: &Card, mode: *mut u32) { *mode = 0 }

    fn nvmlDeviceGetPciInfo_v3(card: &Card, info: *mut u8) {
        const ADDRESS_OFFSET: usize = 16;
        *info.add(ADDRESS_OFFSET).cast() = [0, card.bus, 0]
    }
}
