//! One launch of a kernel that checks itself.

use std::ops::Range as Span;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use weft_abi::launch::{CpuEntry, CpuLaunch, CpuScratch, Environment, Range};
use weft_abi::program::KernelInfo;
use weft_abi::sanitizer::{Checks, ObjectKind, Space, UNKNOWN_OBJECT};

use crate::allocations::{self, Snapshot};
use crate::bounds::Extent;
use crate::checker::Checker;
use crate::handoff::Handoffs;
use crate::report::{Fault, Report};
use crate::shadow::Shadow;

/// What the launches of one kernel share.
pub struct CheckedKernel {
    pub(crate) info: KernelInfo,
    pub(crate) checks: Checks,
    pub(crate) entry: CpuEntry,
    /// For each site, a bit for each kind of fault that has been reported there. Once is enough.
    reported: Vec<AtomicU8>,
}

impl CheckedKernel {
    pub fn new(info: KernelInfo, checks: Checks, entry: CpuEntry) -> Self {
        Self { reported: checks.sites.iter().map(|_| AtomicU8::new(0)).collect(), info, checks, entry }
    }
}

/// The size of a `local` argument, or of the memory object behind another.
#[derive(Clone, Copy, Debug)]
pub struct ArgumentMemory {
    pub index: u32,
    pub size: u64,
    /// Whether the application had released the object when it enqueued the launch.
    pub released: bool,
}

pub struct Session<'a> {
    pub(crate) kernel: &'a CheckedKernel,
    pub(crate) range: Range,
    /// For each of the kernel's objects.
    pub(crate) extents: Vec<Extent>,
    /// For each of the kernel's objects, whether the launch may write its memory. Reads alone cannot race.
    pub(crate) contested: Vec<bool>,
    pub(crate) allocations: Snapshot,
    /// For plain accesses, and for atomic ones.
    pub(crate) shadows: [Shadow; 2],
    /// `None` for a kernel that cannot both release and acquire.
    pub(crate) handoffs: Option<Handoffs>,
    /// Whether any access may count as atomic.
    pub(crate) has_atomics: bool,
    pub(crate) environment: Environment,
    pub(crate) args: &'a [u8],
}

impl<'a> Session<'a> {
    /// Arguments that `memory` lacks are bounded by the allocation that they point into.
    ///
    /// # Safety
    /// `launch` suits the kernel.
    pub unsafe fn new(kernel: &'a CheckedKernel, launch: &'a CpuLaunch, memory: &[ArgumentMemory]) -> Self {
        let CpuLaunch { range, environment, args } = *launch;
        // SAFETY: a record that suits the kernel has its whole argument block.
        let args = unsafe { std::slice::from_raw_parts(args, kernel.info.args_size as usize) };
        let (objects, allocations) = (&kernel.checks.objects, allocations::snapshot());
        let extents: Vec<_> =
            objects.iter().map(|object| Extent::of(&object.kind, &kernel.info, args, memory, &allocations)).collect();
        let written = || extents.iter().zip(objects).filter(|(_, object)| object.is_written).map(|(extent, _)| extent);
        let writes_anywhere = written().any(|extent| matches!(extent, Extent::Unknown));
        let is_contested = |extent: &Extent| {
            extent.range().is_none_or(|own| {
                let overlaps = |other: &Span<u64>| own.start < other.end && other.start < own.end;
                writes_anywhere || written().filter_map(Extent::range).any(overlaps)
            })
        };
        let contested = extents.iter().map(is_contested).collect();
        let (sites, shadows) = (&kernel.checks.sites, Default::default());
        let handoffs = (kernel.checks.releases && sites.iter().any(|site| site.acquires)).then(Handoffs::new);
        let has_atomics = sites.iter().any(|site| site.is_atomic);
        Self { kernel, range, extents, contested, allocations, shadows, handoffs, has_atomics, environment, args }
    }

    /// An entry and a record to use in place of the kernel's own, for as long as the session stays where it is.
    pub fn stand_in(&self) -> (CpuEntry, CpuLaunch) {
        unsafe extern "C" fn entry(launch: *const CpuLaunch, scratch: *const CpuScratch, first: u64, end: u64) {
            // SAFETY: this entry is called with the record below, and otherwise as the kernel's would be.
            unsafe { Checker::run(&*(*launch).args.cast(), &*scratch, first..end) }
        }
        (entry, CpuLaunch { range: self.range, environment: self.environment, args: (&raw const *self).cast() })
    }

    /// The first global id and the size of a group, whose number counts dimension 0 fastest.
    pub(crate) fn group(&self, mut number: u64) -> [(u64, u64); 3] {
        let Range { global_offset, global_size, local_size, num_groups, .. } = self.range;
        [0, 1, 2].map(|d| {
            let first = number % num_groups[d] * local_size[d];
            number /= num_groups[d];
            (global_offset[d] + first, local_size[d].min(global_size[d] - first))
        })
    }

    pub(crate) fn global_id(&self, group: u64, item: u32) -> Vec<u64> {
        let mut item = u64::from(item);
        let along = |(first, size): (u64, u64)| {
            let id = first + item % size;
            item /= size;
            id
        };
        self.group(group).into_iter().map(along).take(self.range.work_dim as usize).collect()
    }

    /// What a report calls an object.
    pub(crate) fn describe(&self, object: u32, space: Space) -> String {
        let space = match space {
            Space::Global => "global",
            Space::Constant => "constant",
            Space::Local => "local",
            Space::Private => "private",
        };
        match &self.kernel.checks.objects[object as usize].kind {
            ObjectKind::Argument(index) => match self.kernel.info.args[*index as usize].name.as_str() {
                "" => format!("{space} argument {index}"),
                name => format!("{space} argument '{name}'"),
            },
            ObjectKind::Variable { name, .. } if !name.is_empty() => format!("{space} variable '{name}'"),
            _ if object == UNKNOWN_OBJECT => format!("a block of {space} memory"),
            _ => format!("a {space} variable"),
        }
    }

    /// Reports a fault, unless its site has had one of its kind.
    #[cold]
    pub(crate) fn report(&self, fault: Fault, site: u32, group: u64, item: u32, detail: impl FnOnce() -> String) {
        let (bit, reported) = (1 << fault as u8, &self.kernel.reported[site as usize]);
        if reported.load(Relaxed) & bit == 0 && reported.fetch_or(bit, Relaxed) & bit == 0 {
            let (kernel, location) =
                (self.kernel.info.name.clone(), self.kernel.checks.sites[site as usize].location.clone());
            Report { fault, kernel, location, work_item: self.global_id(group, item), detail: detail() }.publish();
        }
    }
}
