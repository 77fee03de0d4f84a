//! A checked launch of a kernel, as a command.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;
use weft_abi::launch::{Environment, LOCAL_ALIGN, Range};
use weft_abi::program::KernelInfo;
use weft_sanitizer::ArgumentMemory;

use super::Executable;
use crate::memory::{Mem, SharedUse, UsesMemory};
use crate::{Command, Device, Execution, Mode, Queue, Result};

/// It may run any number of times. Its code is chosen as it starts, so even a launch that is already queued gains
/// from a new variant.
pub struct Launch {
    pub executable: Arc<Executable>,
    /// An index of [`weft_abi::program::ProgramInfo::kernels`].
    pub kernel: u32,
    /// Never empty, and its number of groups fits 64 bits.
    pub range: Range,
    /// With device addresses and local offsets in place.
    pub args: ArgBlock,
    /// Bytes of local memory: the kernel's variables and its `local` arguments.
    pub local_memory: u64,
    /// What `get_default_queue` returns, if the kernel uses device-side enqueue.
    pub default_queue: Option<Arc<Queue>>,
    /// The on-device queues among the arguments.
    pub queues: Vec<Arc<Queue>>,
    /// Empty without the sanitizer.
    pub argument_memory: Vec<ArgumentMemory>,
    pub(super) buffers: Buffers,
}

/// The memory that a launch's arguments name.
#[derive(Default)]
pub(super) struct Buffers {
    /// Each with whether the kernel may write to it.
    pub objects: SmallVec<[(Arc<Mem>, bool); 4]>,
    /// What pointer arguments and `clSetKernelExecInfo` name.
    pub shared: SharedUse,
    /// See [`weft_abi::target::Variant`] for these three.
    pub aligned: bool,
    pub disjoint: bool,
    pub image_formats: SmallVec<[(u32, u32); 2]>,
}

impl Launch {
    /// One work-item of a kernel without arguments.
    pub(super) fn single(executable: Arc<Executable>, kernel: u32) -> Self {
        let one = [1; 3];
        let range = Range { work_dim: 1, global_offset: [0; 3], global_size: one, local_size: one, num_groups: one };
        let local_memory = executable.kernel(kernel).local_size;
        let (args, buffers) = (ArgBlock::new(&[]), Buffers::default());
        Self {
            executable,
            kernel,
            range,
            args,
            local_memory,
            default_queue: None,
            queues: Vec::new(),
            argument_memory: Vec::new(),
            buffers,
        }
    }

    pub fn info(&self) -> &KernelInfo {
        self.executable.kernel(self.kernel)
    }

    /// With `globals` and `default_queue` filled in; the rest is the device's.
    pub fn environment(&self) -> Environment {
        let default_queue = self.default_queue.as_ref().and_then(|queue| queue.on_device());
        let default_queue = default_queue.map_or(0, |queue| queue.handle());
        Environment { globals: self.executable.globals_address(), default_queue, ..Environment::default() }
    }

    pub fn work_items(&self) -> u64 {
        self.range.global_size.into_iter().fold(1, u64::saturating_mul)
    }

    /// For code that filters in the texture units: makes those of the images that it may sample current.
    pub fn refresh_textures(&self, execution: &Execution) -> Result<()> {
        let objects = |written| self.buffers.objects.iter().filter(move |(_, writes)| *writes == written);
        objects(false).try_for_each(|(mem, _)| mem.refresh_texture(objects(true).map(|(other, _)| &**other), execution))
    }

    /// A guess from an earlier launch of the kernel, which may have had other arguments.
    pub fn expected_time(&self) -> Option<Duration> {
        self.executable.variants(self.kernel).expected_time(self.work_items())
    }
}

impl Command for Launch {
    fn run(&self, execution: &Execution) -> Result<()> {
        for (mem, writes) in self.buffers.objects.iter().filter(|(mem, _)| mem.may_move()) {
            mem.acquire(execution.device(), *writes)?;
        }
        self.executable.run(self, execution)
    }

    fn mode(&self, device: &Device) -> Mode {
        device.backend().code().mode(self)
    }

    fn label(&self) -> Option<&str> {
        Some(&self.info().name)
    }
}

impl UsesMemory for Launch {
    fn add_shared_use(&self, to: &mut SharedUse) {
        let Buffers { objects, shared, .. } = &self.buffers;
        to.addresses.extend_from_slice(&shared.addresses);
        to.indirect = to.indirect.with(shared.indirect);
        objects.iter().for_each(|(mem, _)| mem.add_shared_use(to));
    }
}

/// Bytes that are aligned to [`LOCAL_ALIGN`].
pub struct ArgBlock {
    /// Padding, then the bytes. The allocator's path for wide alignments is several times slower than this.
    padded: Vec<u8>,
    start: usize,
}

impl ArgBlock {
    pub fn new(bytes: &[u8]) -> Self {
        let mut padded = Vec::<u8>::with_capacity(bytes.len() + LOCAL_ALIGN);
        let start = padded.as_ptr().addr().wrapping_neg() % LOCAL_ALIGN;
        padded.resize(start, 0);
        padded.extend_from_slice(bytes);
        Self { padded, start }
    }
}

impl Deref for ArgBlock {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.padded[self.start..]
    }
}

impl DerefMut for ArgBlock {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.padded[self.start..]
    }
}
