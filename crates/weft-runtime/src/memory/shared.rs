//! Memory that has one address everywhere: shared virtual memory, and Intel's unified shared memory.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::cl::*;
use crate::sync::Mutex;

use super::device::{DeviceAllocation, DeviceMemory, Residence};
use super::operation::{Area, Kind, checked_pattern};
use super::storage::{HostCopy, Storage, host_limit};
use super::users::Users;
use super::{
    ALIGNMENT, HostPointer, Mem, Migration, Operation, Place, Rect, SharedKinds, SharedUse, Space, UsesMemory,
};
use crate::{Context, Device, Event, Result, ensure, error};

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

impl SharedKind {
    fn as_set(&self) -> SharedKinds {
        match self {
            Self::Svm { .. } => SharedKinds::SVM,
            Self::Unified { memory_type: CL_MEM_TYPE_HOST_INTEL, .. } => SharedKinds::HOST,
            Self::Unified { memory_type: CL_MEM_TYPE_DEVICE_INTEL, .. } => SharedKinds::DEVICE,
            Self::Unified { .. } => SharedKinds::SHARED,
        }
    }
}

/// A context's allocations. What the application has not freed goes with the context.
#[derive(Default)]
pub struct SharedMemory {
    registry: Mutex<Registry>,
    /// Whether there has ever been an allocation. Until then no command needs noting.
    is_used: AtomicBool,
}

#[derive(Default)]
struct Registry {
    by_start: BTreeMap<usize, Entry>,
    /// The kernels that may reach every allocation of some kinds.
    indirect_users: Users<SharedKinds>,
}

struct Entry {
    allocation: Allocation,
    memory: HostCopy,
    users: Users<()>,
}

impl SharedMemory {
    /// The allocation that `address` points into.
    pub fn find(&self, address: usize) -> Option<Allocation> {
        self.find_or_end(address).filter(|allocation| address < allocation.range.end)
    }

    /// The same, or else the one that `address` points just past, as the second of a pair of pointers does.
    pub fn find_or_end(&self, address: usize) -> Option<Allocation> {
        let registry = self.registry.lock();
        let allocation = &registry.by_start.range(..=address).next_back()?.1.allocation;
        (address <= allocation.range.end).then(|| allocation.clone())
    }

    /// Does nothing for a null pointer.
    pub fn free(&self, address: usize) -> Result<()> {
        self.remove(address).map(drop)
    }

    /// What [`Self::note_user`] must be told of `command`, if anything.
    pub fn use_by(&self, command: &(impl UsesMemory + ?Sized)) -> Option<SharedUse> {
        let mut used = self.is_used.load(Relaxed).then(SharedUse::default)?;
        command.add_shared_use(&mut used);
        Some(used).filter(|used| !used.is_empty())
    }

    /// Has a blocking free of any of the memory in `used` wait for `event`.
    pub fn note_user(&self, used: &SharedUse, event: &Arc<Event>) {
        let mut registry = self.registry.lock();
        if !used.indirect.is_empty() {
            registry.indirect_users.add(event, used.indirect);
        }
        for &address in &used.addresses {
            // The end of one allocation may be the start of the next.
            let nearest_first = registry.by_start.range_mut(..=address).rev().map(|(_, entry)| entry);
            for entry in nearest_first.take_while(|entry| address <= entry.allocation.range.end) {
                if !used.indirect.includes(entry.allocation.kind.as_set()) {
                    entry.users.add(event, ());
                }
            }
        }
    }

    /// The commands that may use the allocation which starts at `address`.
    pub(crate) fn users_of(&self, address: usize) -> Vec<Arc<Event>> {
        let Registry { by_start, indirect_users } = &mut *self.registry.lock();
        let Some(Entry { allocation, users, .. }) = by_start.get_mut(&address) else { return Vec::new() };
        let kind = allocation.kind.as_set();
        let mut events = users.matching(|()| true);
        events.append(&mut indirect_users.matching(|kinds| kinds.includes(kind)));
        events
    }

    /// Gives what keeps the bytes; `None` for a null pointer.
    pub(crate) fn remove(&self, address: usize) -> Result<Option<impl Send + Sync + use<>>> {
        let removed = self.registry.lock().by_start.remove(&address);
        ensure!(
            removed.is_some() || address == 0,
            CL_INVALID_VALUE,
            "{address:#x} is not the start of an allocation of this context"
        );
        Ok(removed.map(|entry| entry.memory))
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
        self.registry.get_mut().by_start.clear();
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
        self.allocate_shared(SharedKind::Unified { memory_type, device, flags }, Residence::Shared, size, alignment)
    }

    /// The card that pays for an allocation: its own device's, or else the first of those with the most room.
    fn card_for<'a>(&'a self, kind: &'a SharedKind) -> Option<&'a Arc<dyn DeviceMemory>> {
        let cards = self.devices().iter().filter(|device| device.info().svm != 0).filter_map(|device| device.memory());
        match kind {
            SharedKind::Unified { device: Some(device), .. } if device.memory().is_some() => device.memory(),
            _ => cards.rev().max_by_key(|card| card.shared_room()),
        }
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
        let memory = match self.card_for(&kind) {
            Some(card) => {
                DeviceAllocation::new(card, residence, size + (alignment - ALIGNMENT)).map(HostCopy::FromCard)
            }
            None => HostCopy::allocate(size, alignment, host_limit(self)),
        };
        let memory = memory.map_err(|error| error.with_code(CL_OUT_OF_RESOURCES))?;
        let address = memory.address().next_multiple_of(alignment);
        let allocation = Allocation { range: address..address + size, kind };
        self.shared_memory.is_used.store(true, Relaxed);
        self.shared_memory
            .registry
            .lock()
            .by_start
            .insert(address, Entry { allocation, memory, users: Users::default() });
        Ok(address)
    }
}

impl Operation {
    pub fn copy_shared(context: &Context, from: HostPointer, to: HostPointer, size: usize) -> Result<Self> {
        let (from, to) = (from.address(), to.address());
        ensure!(from.abs_diff(to) >= size, CL_MEM_COPY_OVERLAP, "the source and the destination have bytes in common");
        let shared = &context.shared_memory;
        let (from, to) = (shared.place(from, size, "src_ptr")?, shared.place(to, size, "dst_ptr")?);
        Ok(Self(Kind::Copy { from: Area::Pointer(from), to: Area::Pointer(to) }))
    }

    pub fn fill_shared(context: &Context, to: HostPointer, pattern: &[u8], size: usize) -> Result<Self> {
        let to = to.address();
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

impl Mem {
    /// Adds the allocation that the object lives in, if it does.
    pub(crate) fn add_shared_use(&self, to: &mut SharedUse) {
        if let Storage::Single { host, space: Space::Shared } = &self.store.storage {
            to.addresses.push(host.address());
        }
    }
}

impl UsesMemory for Operation {
    fn add_shared_use(&self, to: &mut SharedUse) {
        let mut add_area = |area: &Area| match area {
            Area::Object(mem, _) => mem.add_shared_use(to),
            Area::Pointer(place) => to.addresses.push(place.rect.start),
        };
        match &self.0 {
            Kind::Copy { from, to } => [from, to].into_iter().for_each(add_area),
            Kind::Fill { to, .. } => add_area(to),
            Kind::Map { mem, .. } | Kind::Unmap { mem, .. } => mem.add_shared_use(to),
            Kind::Migrate { objects, .. } => objects.iter().for_each(|mem| mem.add_shared_use(to)),
            Kind::Prefetch { ranges, .. } => to.addresses.extend(ranges.iter().map(|range| range.start)),
        }
    }
}
