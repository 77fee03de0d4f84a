//! Memory of the card, managed memory and pinned memory of the host.

use super::api::{Copy3d, CopySide, Outcome, call};
use super::{Context, Current, Stream};

const ATTACH_GLOBAL: u32 = 1;
const PORTABLE_AND_MAPPED: u32 = 1 | 2;
const POINTER_MEMORY_TYPE: u32 = 2;
const POINTER_DEVICE_POINTER: u32 = 3;
const MEMORY_HOST: u32 = 1;
const MEMORY_UNIFIED: u32 = 4;
const DEVICE_CPU: i32 = -1;

/// Device or managed memory, aligned to 256 bytes.
pub struct Allocation {
    context: Context,
    address: u64,
    size: usize,
}

impl Allocation {
    pub fn on_device(current: &Current, size: usize) -> Outcome<Self> {
        let mut address = 0;
        // SAFETY: `address` is a live integer.
        unsafe { call!(current.api, cuMemAlloc_v2(&mut address, size))? };
        Ok(Self { context: **current, address, size })
    }

    /// Memory at one address for the host and every card, whose pages move to whichever touches them.
    pub fn managed(current: &Current, size: usize) -> Outcome<Self> {
        let mut address = 0;
        // SAFETY: `address` is a live integer.
        unsafe { call!(current.api, cuMemAllocManaged(&mut address, size, ATTACH_GLOBAL))? };
        Ok(Self { context: **current, address, size })
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn size(&self) -> usize {
        self.size
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the allocation is this value's own.
        self.context.release(|api| unsafe { (api.cuMemFree_v2)(self.address) });
    }
}

/// Host memory that the card's copy engines and kernels reach directly.
pub struct Pinned {
    context: Context,
    address: u64,
}

impl Pinned {
    pub fn new(current: &Current, size: usize) -> Outcome<Self> {
        let mut address = 0;
        // SAFETY: `address` is a live integer of a pointer's size.
        unsafe { call!(current.api, cuMemHostAlloc(&mut address, size, PORTABLE_AND_MAPPED))? };
        Ok(Self { context: **current, address })
    }

    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: the allocation is this value's own.
        self.context.release(|api| unsafe { (api.cuMemFreeHost)(self.address) });
    }
}

impl Current {
    /// The free bytes of the card, and all its bytes.
    pub fn memory_left(&self) -> Outcome<(usize, usize)> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: both are live integers.
        unsafe { call!(self.api, cuMemGetInfo_v2(&mut free, &mut total))? };
        Ok((free, total))
    }

    pub fn reach(&self, address: u64) -> Outcome<Reach> {
        let (mut memory_type, mut in_kernels) = (0, 0);
        let (names, values) =
            ([POINTER_MEMORY_TYPE, POINTER_DEVICE_POINTER], [&raw mut memory_type, &raw mut in_kernels]);
        // SAFETY: each attribute fits its word. An unknown address gives zeros.
        unsafe { call!(self.api, cuPointerGetAttributes(2, names.as_ptr(), values.as_ptr(), address))? };
        Ok(match memory_type as u32 {
            0 => Reach::None,
            MEMORY_HOST if in_kernels == address => Reach::Kernels,
            _ => Reach::CopyEngines,
        })
    }
}

/// What of the card is known to reach some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// It is ordinary, pageable memory of the host, of which the driver knows nothing.
    None,
    CopyEngines,
    /// Kernels too, at the same address.
    Kernels,
}

/// One side of a copy of a region.
#[derive(Clone, Copy, Debug)]
pub struct Side {
    pub address: u64,
    pub row_pitch: usize,
    /// From one slice to the next.
    pub rows: usize,
    pub pageable: bool,
}

impl Side {
    pub(super) fn describe(self) -> CopySide {
        let side = CopySide { pitch: self.row_pitch, height: self.rows, ..CopySide::default() };
        match self.pageable {
            true => CopySide { memory_type: MEMORY_HOST, host: self.address, ..side },
            false => CopySide { memory_type: MEMORY_UNIFIED, device: self.address, ..side },
        }
    }
}

impl Stream {
    /// # Safety
    /// Both ranges must stay valid until the stream has passed the copy.
    pub unsafe fn copy(&self, current: &Current, to: u64, from: u64, size: usize) -> Outcome {
        // SAFETY: the caller's promise.
        unsafe { call!(current.api, cuMemcpyAsync(to, from, size, self.handle)) }
    }

    /// # Safety
    /// Both regions must stay valid until the stream has passed the copy.
    pub unsafe fn copy_region(&self, current: &Current, to: Side, from: Side, size: [usize; 3]) -> Outcome {
        let copy = Copy3d { from: from.describe(), to: to.describe(), size };
        // SAFETY: the caller's promise; the driver reads `copy` before it returns.
        unsafe { call!(current.api, cuMemcpy3DAsync_v2(&copy, self.handle)) }
    }

    /// # Safety
    /// The range must be the driver's, and stay valid until the stream has passed the fill.
    pub unsafe fn set_bytes(&self, current: &Current, to: u64, value: u8, size: usize) -> Outcome {
        // SAFETY: the caller's promise.
        unsafe { call!(current.api, cuMemsetD8Async(to, value, size, self.handle)) }
    }

    /// Starts to move managed memory to the card or the host.
    pub fn prefetch(&self, current: &Current, address: u64, size: usize, to_host: bool) -> Outcome {
        let device = if to_host { DEVICE_CPU } else { current.device };
        // SAFETY: the driver checks the range, and changes no byte of it.
        unsafe { call!(current.api, cuMemPrefetchAsync(address, size, device, self.handle)) }
    }
}
