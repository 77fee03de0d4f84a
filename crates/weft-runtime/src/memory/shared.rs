//! Memory that has one address everywhere: shared virtual memory, and Intel's unified shared memory.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::cl::*;
use crate::sync::Mutex;

use super::device::{DeviceAllocation, Residence};
use super::operation::{Area, Kind, checked_pattern};
use super::storage::{HostCopy, host_limit};
use super::{ALIGNMENT, Migration, Operation, Place, Rect, Space};
use crate::{Context, Device, Result, ensure, error};

/// Which call made an allocation.
#[derive(Clone)]
pub enum SharedKind {
    Svm { flags: cl_svm_mem_flags },
    Unified { memory_type: cl_unified_shared_memory_type_intel, device: Option<Arc<Device>>, flags: cl_bitfield },
}

#[derive(Clone)]
pub struct Allocation {
    pub range: Range<usize>,
    pub kind: SharedKind,
}

/// A context's allocations, by address. What the application has not freed goes with the context.
#[derive(Default)]
pub struct SharedMemory(Mutex<BTreeMap<usize, (Allocation, HostCopy)>>);

impl SharedMemory {
    /// The allocation that `address` points into.
    pub fn find(&self, address: usize) -> Option<Allocation> {
        let all = self.0.lock();
        let (allocation, _) = all.range(..=address).next_back()?.1;
        allocation.range.contains(&address).then(|| allocation.clone())
    }

    /// Does nothing for a null pointer.
    pub fn free(&self, address: usize) -> Result<()> {
        // The memory is dropped after the lock.
        let removed = self.0.lock().remove(&address);
        ensure!(
            removed.is_some() || address == 0,
            CL_INVALID_VALUE,
            "{address:#x} is not the start of an allocation of this context"
        );
        Ok(())
    }

    /// `size` bytes at `address`, which is either in an allocation or the host's own.
    fn place(&self, address: usize, size: usize, name: &str) -> Result<Place> {
        let allocation = self.find(address);
        let room = allocation.as_ref().map_or(usize::MAX, |allocation| allocation.range.end) - address;
        ensure!(size <= room, CL_INVALID_VALUE, "size is {size}, but the allocation ends {room} bytes after {name}");
        Ok(Place {
            space: if allocation.is_some() { Space::Shared } else { Space::Host },
            rect: Rect::linear(address, size),
        })
    }
}

impl Drop for SharedMemory {
    /// The end of a context is also the end of any likely use for the memory that was kept for reuse.
    fn drop(&mut self) {
        self.0.get_mut().clear();
        super::host_block::release_spares();
    }
}

impl Context {
    /// `clSVMAlloc`.
    pub fn allocate_svm(&self, flags: cl_svm_mem_flags, size: usize, alignment: usize) -> Result<usize> {
        let sharing = flags & (CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
        ensure!(
            [0, CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY].contains(&(flags & !sharing)),
            CL_INVALID_VALUE,
            "flags may have only one kind of kernel access, CL_MEM_SVM_FINE_GRAIN_BUFFER and CL_MEM_SVM_ATOMICS"
        );
        let needed = match sharing {
            0 => CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
            CL_MEM_SVM_FINE_GRAIN_BUFFER => CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
            CL_MEM_SVM_ATOMICS => {
                return Err(error!(CL_INVALID_VALUE, "CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER"));
            }
            _ => CL_DEVICE_SVM_ATOMICS,
        };
        ensure!(
            self.devices().iter().any(|device| device.info().svm & needed != 0),
            CL_INVALID_OPERATION,
            "no device of the context has the kind of shared virtual memory that flags asks for"
        );
        let residence = if needed == CL_DEVICE_SVM_ATOMICS { Residence::SharedAtomic } else { Residence::Shared };
        self.allocate_shared(SharedKind::Svm { flags }, residence, size, alignment)
    }

    /// The three allocation calls of `cl_intel_unified_shared_memory`.
    pub fn allocate_unified(
        &self,
        memory_type: cl_unified_shared_memory_type_intel,
        device: Option<Arc<Device>>,
        flags: cl_mem_alloc_flags_intel,
        size: usize,
        alignment: usize,
    ) -> Result<usize> {
        const PLACEMENTS: cl_bitfield =
            CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
        let candidates = match &device {
            Some(device) => std::slice::from_ref(&self.devices()[self.index_of(device)?]),
            None => self.devices(),
        };
        let offers = |device: &Arc<Device>| match memory_type {
            CL_MEM_TYPE_HOST_INTEL => device.info().usm.host != 0,
            CL_MEM_TYPE_DEVICE_INTEL => device.info().usm.device != 0,
            _ => device.info().usm.shared != 0,
        };
        ensure!(
            candidates.iter().any(offers),
            CL_INVALID_OPERATION,
            "no device has this kind of unified shared memory"
        );
        let placements = if memory_type == CL_MEM_TYPE_SHARED_INTEL { PLACEMENTS } else { 0 };
        ensure!(
            flags & !(CL_MEM_ALLOC_WRITE_COMBINED_INTEL | placements) == 0 && flags & PLACEMENTS != PLACEMENTS,
            CL_INVALID_PROPERTY,
            "the flags {flags:#x} are unknown, contradict each other, or do not suit this kind of allocation"
        );
        ensure!(alignment <= ALIGNMENT, CL_INVALID_VALUE, "alignment is {alignment}, but the limit is {ALIGNMENT}");
        self.allocate_shared(SharedKind::Unified { memory_type, device, flags }, Residence::Shared, size, alignment)
    }

    fn allocate_shared(&self, kind: SharedKind, residence: Residence, size: usize, alignment: usize) -> Result<usize> {
        ensure!(
            alignment == 0 || alignment.is_power_of_two(),
            CL_INVALID_VALUE,
            "alignment is {alignment}, but must be zero or a power of two"
        );
        let limit = self.devices().iter().map(|device| device.info().max_allocation as usize).min().unwrap_or(0);
        ensure!((1..=limit).contains(&size), CL_INVALID_BUFFER_SIZE, "size is {size}, but must be from 1 to {limit}");
        let alignment = alignment.max(ALIGNMENT);
        let card = self.devices().iter().filter(|device| device.info().svm != 0).find_map(|device| device.memory());
        let memory = match card {
            Some(card) => {
                DeviceAllocation::new(card, residence, size + (alignment - ALIGNMENT)).map(HostCopy::FromCard)
            }
            None => HostCopy::allocate(size, alignment, host_limit(self)),
        };
        let memory = memory.map_err(|error| error.with_code(CL_OUT_OF_RESOURCES))?;
        let address = memory.address().next_multiple_of(alignment);
        let allocation = Allocation { range: address..address + size, kind };
        self.shared_memory.0.lock().insert(address, (allocation, memory));
        Ok(address)
    }
}

/// Pointers are trusted to stay valid until the operation has run; the API makes the application promise that.
impl Operation {
    pub fn copy_shared(context: &Context, from: usize, to: usize, size: usize) -> Result<Self> {
        ensure!(from.abs_diff(to) >= size, CL_MEM_COPY_OVERLAP, "the source and the destination have bytes in common");
        let shared = &context.shared_memory;
        let (from, to) = (shared.place(from, size, "src_ptr")?, shared.place(to, size, "dst_ptr")?);
        Ok(Self(Kind::Copy { from: Area::Pointer(from), to: Area::Pointer(to) }))
    }

    pub fn fill_shared(context: &Context, to: usize, pattern: &[u8], size: usize) -> Result<Self> {
        let pattern = checked_pattern(pattern, to, size)?;
        Ok(Self(Kind::Fill { to: Area::Pointer(context.shared_memory.place(to, size, "the pointer")?), pattern }))
    }

    /// Each range is an address and a size, where zero means the whole allocation.
    pub fn migrate_shared(context: &Context, ranges: &[(usize, usize)], how: Migration) -> Result<Self> {
        let ranges = ranges.iter().enumerate().map(|(index, &(address, size))| {
            let whole = context.shared_memory.find(address).map(|allocation| allocation.range);
            let whole = whole.filter(|whole| size <= whole.end - address).ok_or_else(|| {
                error!(CL_INVALID_VALUE, "range {index} does not lie within one allocation of the context")
            })?;
            Ok(if size == 0 { whole } else { address..address + size })
        });
        Ok(Self(Kind::Prefetch { ranges: ranges.collect::<Result<_>>()?, to_host: how.to_host }))
    }

    /// A hint that the host or the device will use these bytes next. For the host's own memory it only waits.
    pub fn prefetch_shared(context: &Context, address: usize, size: usize, to_host: bool) -> Self {
        let known = context.shared_memory.find(address).filter(|_| size != 0);
        let range = known.map(|allocation| address..allocation.range.end.min(address.saturating_add(size)));
        Self(Kind::Prefetch { ranges: range.into_iter().collect(), to_host })
    }
}
