//! A block with its range and arguments, checked as the host checks a launch.

use weft_abi::launch::{CpuLaunch, Environment, LOCAL_ALIGN, Range};
use weft_abi::program::KernelInfo;
use weft_abi::target::{CPU_MAX_GROUP_SIZE, CPU_SUB_GROUP_SIZE};
use weft_runtime::Result;
use weft_runtime::clock::now;
use weft_runtime::settings::settings;
use weft_runtime::trace::SpanId;
use weft_sanitizer::ArgumentMemory;

use super::calls::{Parent, Refusal};
use super::graph::Id;
use super::scheduler::Job;
use super::{Family, Inherited};
use crate::info::LOCAL_MEMORY;
use crate::launch::run_groups;

/// The size of a group that the kernel leaves open: large enough to hide a group's cost, yet leaving many groups.
const CHOSEN_GROUP: u64 = 256;

/// `ndrange_t`. A first local size of zero leaves the choice to the device.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct NdRange {
    work_dim: u32,
    global_offset: [u64; 3],
    global_size: [u64; 3],
    local_size: [u64; 3],
}

impl NdRange {
    pub fn resolve(&self, block: &KernelInfo) -> Result<Range, Refusal> {
        let dims = self.work_dim as usize;
        if !(1..=3).contains(&dims) {
            return Err(Refusal::Range);
        }
        let used = |sizes: [u64; 3], rest: u64| std::array::from_fn(|dim| if dim < dims { sizes[dim] } else { rest });
        let (global_offset, global_size) = (used(self.global_offset, 0), used(self.global_size, 1));
        let local_size = match self.local_size[0] {
            0 => choose_local_size(global_size, block.uniform_groups),
            _ => used(self.local_size, 1),
        };
        let valid = |dim: usize| {
            global_offset[dim].checked_add(global_size[dim]).is_some()
                && (!block.uniform_groups || global_size[dim].is_multiple_of(local_size[dim]))
        };
        let group = local_size.into_iter().fold(1, u64::saturating_mul);
        let countable = global_size.into_iter().try_fold(1, u64::checked_mul).is_some();
        if !(1..=u64::from(CPU_MAX_GROUP_SIZE)).contains(&group) || !countable || !(0..3).all(valid) {
            return Err(Refusal::Range);
        }
        let num_groups = std::array::from_fn(|dim| global_size[dim].div_ceil(local_size[dim]));
        Ok(Range { work_dim: dims as u64, global_offset, global_size, local_size, num_groups })
    }
}

/// Wide in dimension 0, where the lanes run.
fn choose_local_size(global_size: [u64; 3], must_divide: bool) -> [u64; 3] {
    let mut room = CHOSEN_GROUP;
    global_size.map(|global| {
        let most = global.clamp(1, room);
        let size = (1..=most).rev().find(|&size| !must_divide || global.is_multiple_of(size)).unwrap_or(1);
        room /= size;
        size
    })
}

pub fn sub_group_size(block: &KernelInfo) -> u32 {
    block.required_sub_group_size.unwrap_or(CPU_SUB_GROUP_SIZE)
}

pub struct Child {
    block: u32,
    parent_span: Option<SpanId>,
    range: Range,
    /// Padding, the argument block at `args`, more padding and the copy of the block literal.
    bytes: Vec<u8>,
    args: usize,
    /// Empty without the sanitizer.
    local_sizes: Vec<ArgumentMemory>,
}

impl Child {
    pub fn new(
        parent: &Parent,
        block: u32,
        range: &NdRange,
        literal: &[u8],
        local_sizes: &[u64],
    ) -> Result<Self, Refusal> {
        let info = parent.family.shared.executable.kernel(block);
        let range = range.resolve(info)?;
        let asked = literal.get(4..8).and_then(|word| word.try_into().ok()).map_or(0, u32::from_ne_bytes);
        let literal_align = (asked as usize).max(size_of::<u64>());

        let mut bytes = Vec::<u8>::new();
        let capacity = LOCAL_ALIGN + info.args_size as usize + literal_align + literal.len();
        bytes.try_reserve_exact(capacity).map_err(|_| Refusal::Resources)?;
        let base = bytes.as_ptr().expose_provenance();
        let args = base.next_multiple_of(LOCAL_ALIGN) - base;
        let copy = (base + args + info.args_size as usize).next_multiple_of(literal_align);
        bytes.resize(copy - base, 0);
        bytes.extend_from_slice(literal);

        let mut slots = info.args.iter().map(|arg| args + arg.offset as usize);
        let mut set_next = |value: u64| {
            let slot = slots.next().ok_or(Refusal::ArgumentSize)?;
            bytes[slot..slot + size_of::<u64>()].copy_from_slice(&value.to_ne_bytes());
            Ok(())
        };
        set_next(copy as u64)?;
        let mut local_memory = info.local_size;
        for &size in local_sizes {
            if size == 0 {
                return Err(Refusal::ArgumentSize);
            }
            let offset = local_memory.next_multiple_of(LOCAL_ALIGN as u64);
            set_next(offset)?;
            local_memory = offset + size.min(LOCAL_MEMORY + 1);
        }
        if local_memory > LOCAL_MEMORY {
            return Err(Refusal::Resources);
        }
        let local_sizes = (1..).zip(if settings().sanitize { local_sizes } else { &[] });
        let local_sizes = local_sizes.map(|(index, &size)| ArgumentMemory { index, size, released: false }).collect();
        Ok(Self { block, parent_span: parent.span, range, bytes, args, local_sizes })
    }
}

impl Job for Box<Child> {
    type Shared = Inherited;

    fn run(self, family: &Family, id: Id) -> Result<()> {
        if self.range.global_size.contains(&0) {
            return Ok(());
        }
        let Inherited { executable, environment, .. } = &family.shared;
        let traced = self.parent_span.and_then(|parent| Some((SpanId::next()?, parent, now())));
        let own = Parent::new(family, id, traced.map(|(span, ..)| span));
        let environment = Environment { parent: own.address(), ..*environment };
        let record = CpuLaunch { range: self.range, environment, args: self.bytes[self.args..].as_ptr() };
        let (kernel, info) = (executable.code(self.block)?.downcast(), executable.kernel(self.block));
        // SAFETY: the arguments were laid out for this block, and the root's launch keeps all that they can name.
        let outcome = unsafe { run_groups(kernel, info, &record, &self.local_sizes, family.team) };
        if let Some((span, parent, start)) = traced {
            span.record_child(parent, &info.name, start, now());
        }
        outcome
    }
}
