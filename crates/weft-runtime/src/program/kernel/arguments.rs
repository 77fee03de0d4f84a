//! A kernel's arguments: checked when they are set, and bound to a device for each launch.

use std::ops::Range;
use std::sync::{Arc, Weak};

use smallvec::SmallVec;
use weft_abi::launch::{self, LOCAL_ALIGN};
use weft_abi::program::{Access, ArgInfo, ArgKind, KernelInfo};
use weft_sanitizer::ArgumentMemory;

use super::Kernel;
use crate::memory::{Mem, Sampler, SharedKinds, SharedUse};
use crate::object::Object;
use crate::program::launch::Buffers;
use crate::program::{ArgBlock, Executable, Launch};
use crate::settings::settings;
use crate::{Queue, Result, ensure, error, fail};

/// A value for [`Arguments::set`].
pub enum Argument<'a> {
    Value(&'a [u8]),
    /// A size in bytes.
    Local(u64),
    Null,
    Mem(Arc<Mem>),
    /// Into shared virtual memory or unified shared memory.
    Pointer(u64),
    /// Into a buffer of `cl_ext_buffer_device_address`.
    DevicePointer(u64),
    Sampler(Arc<Sampler>),
    Queue(Arc<Queue>),
}

/// Memory that a kernel reaches through no argument.
pub enum Reach {
    /// The shared virtual memory that these point into, in place of any given before.
    Svm(Vec<u64>),
    /// The same for unified shared memory.
    Unified(Vec<u64>),
    /// Whether it may use any allocation of these kinds.
    Indirect(SharedKinds, bool),
    /// Whether it may use all of the host's memory.
    System(bool),
    /// The buffers of `cl_ext_buffer_device_address` that these point into, in place of any given before.
    Buffers(Vec<u64>),
}

/// The specification forbids a kernel to keep its arguments alive.
#[derive(Clone)]
enum Binding {
    Unset,
    /// The argument block has all of it.
    Value,
    Pointer(u64),
    Local(u64),
    Mem(Weak<Mem>),
    Queue(Weak<Queue>),
}

#[derive(Clone, Default)]
pub struct Arguments {
    block: Vec<u8>,
    bindings: Vec<Binding>,
    unset: usize,
    /// Whether the application has ever said that the kernel reaches memory that no argument names.
    reaches_further: bool,
    /// These five hold the latest of each kind of [`Reach`].
    svm_pointers: Vec<u64>,
    unified_pointers: Vec<u64>,
    indirect: SharedKinds,
    reaches_system: bool,
    device_pointers: Vec<u64>,
}

impl Arguments {
    pub(super) fn unset(info: &KernelInfo) -> Self {
        let (block, unset) = (vec![0; info.args_size as usize], info.args.len());
        Self { block, bindings: vec![Binding::Unset; unset], unset, ..Self::default() }
    }

    /// These must be the arguments of `kernel`, or a copy of them.
    pub fn set(&mut self, kernel: &Kernel, index: u32, argument: Argument) -> Result<()> {
        let arg = kernel.arg(index)?;
        let slot = &mut self.block[slot(arg)];
        let mut word = |value: u64, binding| {
            slot.copy_from_slice(&value.to_ne_bytes());
            binding
        };
        let binding = match (argument, arg.kind) {
            (Argument::Value(bytes), ArgKind::Value) => {
                slot.copy_from_slice(bytes);
                Binding::Value
            }
            (Argument::Local(size), ArgKind::Local) => Binding::Local(size),
            (Argument::Null | Argument::Pointer(0), ArgKind::Global | ArgKind::Constant) => word(0, Binding::Value),
            (Argument::Pointer(address), ArgKind::Global | ArgKind::Constant) => {
                word(address, Binding::Pointer(address))
            }
            (Argument::DevicePointer(address), ArgKind::Global) => word(address, Binding::Pointer(address)),
            (Argument::DevicePointer(_), _) => fail!(CL_INVALID_ARG_INDEX, "argument {index} is no global pointer"),
            (Argument::Mem(mem), kind) => {
                kernel.context().check_same(mem.context(), "the memory object")?;
                check_mem(&mem, kind, arg.is_const, index)?;
                Binding::Mem(Arc::downgrade(&mem))
            }
            (Argument::Sampler(sampler), ArgKind::Sampler) => {
                kernel.context().check_same(sampler.context(), "the sampler")?;
                word(sampler.bits(), Binding::Value)
            }
            (Argument::Queue(queue), ArgKind::Queue) => {
                kernel.context().check_same(queue.context(), "the command queue")?;
                let on_host = || error!(CL_INVALID_DEVICE_QUEUE, "argument {index} needs an on-device queue");
                word(queue.on_device().ok_or_else(on_host)?.handle(), Binding::Queue(Arc::downgrade(&queue)))
            }
            _ => fail!(CL_INVALID_ARG_VALUE, "arg_value does not suit argument {index}, a {}", arg.type_name),
        };
        let old = std::mem::replace(&mut self.bindings[index as usize], binding);
        self.unset -= usize::from(matches!(old, Binding::Unset));
        Ok(())
    }

    pub fn add_reach(&mut self, reach: Reach) {
        match reach {
            Reach::Svm(pointers) => self.svm_pointers = pointers,
            Reach::Unified(pointers) => self.unified_pointers = pointers,
            Reach::Indirect(kinds, true) => self.indirect = self.indirect.with(kinds),
            Reach::Indirect(kinds, false) => self.indirect = self.indirect.without(kinds),
            Reach::System(reached) => self.reaches_system = reached,
            Reach::Buffers(pointers) => self.device_pointers = pointers,
        }
        self.reaches_further |= !self.declared_use().is_empty() || !self.device_pointers.is_empty();
    }

    /// The shared memory that the application has said the kernel reaches through no argument.
    fn declared_use(&self) -> SharedUse {
        SharedUse {
            addresses: self
                .svm_pointers
                .iter()
                .chain(&self.unified_pointers)
                .map(|&address| address as usize)
                .collect(),
            indirect: if self.reaches_system { SharedKinds::ALL } else { self.indirect },
        }
    }

    pub fn is_complete(&self) -> bool {
        self.unset == 0
    }

    pub(super) fn check_complete(&self, info: &KernelInfo) -> Result<()> {
        let first = || self.bindings.iter().take_while(|binding| !matches!(binding, Binding::Unset)).count();
        ensure!(self.is_complete(), CL_INVALID_KERNEL_ARGS, "argument {} of kernel {} is not set", first(), info.name);
        Ok(())
    }

    /// The bytes of local memory that a launch would take, padding included.
    pub fn local_memory(&self, info: &KernelInfo) -> u64 {
        info.args.iter().zip(&self.bindings).fold(info.local_size, |end, pair| match pair {
            (_, Binding::Local(size)) => local_offset(end).saturating_add(*size),
            (ArgInfo { kind: ArgKind::Local, .. }, _) => local_offset(end),
            _ => end,
        })
    }

    /// The arguments are complete.
    pub(super) fn bind(
        &self,
        executable: &Arc<Executable>,
        kernel: u32,
        range: launch::Range,
        queue: &Queue,
    ) -> Result<Box<Launch>> {
        let (info, device) = (executable.kernel(kernel), queue.device());
        let mut pointers = SmallVec::<[u64; 8]>::from_slice(&self.device_pointers);
        let (mut args, mut local_memory, mut queues) = (ArgBlock::new(&self.block), info.local_size, Vec::new());
        let mut buffers = Buffers { aligned: true, shared: self.declared_use(), ..Buffers::default() };
        let mut extents = SmallVec::<[Range<u64>; 8]>::new();
        // Children and variables can carry a pointer from one launch into another.
        let mut only_by_arguments =
            !self.reaches_further && !info.uses.device_enqueue && executable.globals_address() == 0;
        for (index, (arg, binding)) in (0..).zip(info.args.iter().zip(&self.bindings)) {
            let released = || error!(CL_INVALID_KERNEL_ARGS, "argument {index} of kernel {} was released", info.name);
            let slot = &mut args[slot(arg)];
            match binding {
                Binding::Unset | Binding::Value => {}
                Binding::Pointer(address) => {
                    only_by_arguments = false;
                    buffers.aligned &= address.is_multiple_of(16);
                    pointers.push(*address);
                    buffers.shared.addresses.push(*address as usize);
                }
                Binding::Local(size) => {
                    slot.copy_from_slice(&local_offset(local_memory).to_ne_bytes());
                    local_memory = local_offset(local_memory).saturating_add(*size);
                }
                Binding::Queue(queue) => {
                    let queue = queue.upgrade().ok_or_else(released)?;
                    let here = queue.device().shares_backend(device);
                    ensure!(here, CL_INVALID_KERNEL_ARGS, "argument {index} is a queue on another device");
                    queues.push(queue);
                }
                // The sanitizer lets the kernel run, to show where it uses the buffer.
                Binding::Mem(mem) if settings().sanitize && mem.strong_count() == 0 && is_pointer(arg) => {
                    slot.copy_from_slice(&(LOCAL_ALIGN as u64).to_ne_bytes());
                }
                Binding::Mem(mem) => {
                    let mem = mem.upgrade().ok_or_else(released)?;
                    let address = mem.address(device)?;
                    slot.copy_from_slice(&address.to_ne_bytes());
                    let mut start = address;
                    if let Some(image) = mem.as_image() {
                        image.check_device(device)?;
                        buffers.image_formats.push((index, image.format().bits()));
                        start = mem.data_address(device)?;
                    } else {
                        buffers.aligned &= address.is_multiple_of(16);
                        only_by_arguments &= !mem.uses_shared_memory() && !mem.has_public_address();
                    }
                    extents.push(start..start + mem.size() as u64);
                    // A cast can remove `const`, but not `constant` or `read_only`.
                    let writes = !matches!(arg.kind, ArgKind::Constant | ArgKind::Image(_, Access::ReadOnly));
                    buffers.objects.push((mem, writes));
                }
            }
        }
        let reached = queue.context().public_buffers.reached_by(device, &pointers);
        buffers.objects.extend(reached.into_iter().map(|buffer| (buffer, true)));
        let limit = device.info().local_memory;
        ensure!(
            local_memory <= limit,
            CL_OUT_OF_RESOURCES,
            "kernel {} needs {local_memory} bytes of local memory, but the device has {limit}",
            info.name
        );
        extents.sort_unstable_by_key(|extent| extent.start);
        buffers.disjoint = only_by_arguments && extents.windows(2).all(|pair| pair[0].end <= pair[1].start);
        let executable = executable.clone();
        Ok(Box::new(Launch {
            executable,
            kernel,
            range,
            args,
            local_memory,
            default_queue: None,
            queues,
            argument_memory: Vec::new(),
            buffers,
        }))
    }

    /// What the sanitizer must know of the arguments. Unless `are_retained`, the application must still hold them.
    pub(super) fn memory(&self, are_retained: bool) -> Vec<ArgumentMemory> {
        let describe = |(index, binding): (u32, &Binding)| {
            let (size, released) = match binding {
                Binding::Local(size) => (*size, false),
                Binding::Mem(mem) => mem
                    .upgrade()
                    .map_or((0, true), |mem| (mem.size() as u64, !are_retained && mem.header().references() == 0)),
                _ => return None,
            };
            Some(ArgumentMemory { index, size, released })
        };
        (0..).zip(&self.bindings).filter_map(describe).collect()
    }
}

fn is_pointer(arg: &ArgInfo) -> bool {
    matches!(arg.kind, ArgKind::Global | ArgKind::Constant)
}

fn slot(arg: &ArgInfo) -> Range<usize> {
    arg.offset as usize..(arg.offset + arg.size) as usize
}

/// Where a `local` argument starts, if what comes before it ends at `end`.
fn local_offset(end: u64) -> u64 {
    end.checked_next_multiple_of(LOCAL_ALIGN as u64).unwrap_or(u64::MAX)
}

fn check_mem(mem: &Mem, kind: ArgKind, is_const: bool, index: u32) -> Result<()> {
    let (suits, wanted) = match kind {
        ArgKind::Image(kind, _) => (mem.as_image().is_some_and(|image| image.is_of_kind(kind)), "an image of its type"),
        ArgKind::Pipe(_) => (mem.as_pipe().is_some(), "a pipe"),
        _ => (mem.is_buffer(), "a buffer"),
    };
    ensure!(suits, CL_INVALID_MEM_OBJECT, "argument {index} needs {wanted}");
    match kind {
        ArgKind::Global if mem.flags().is_immutable() && !is_const => {
            fail!(CL_INVALID_ARG_VALUE, "argument {index} may be written, but the buffer has CL_MEM_IMMUTABLE_EXT")
        }
        ArgKind::Image(_, Access::ReadOnly) if !mem.flags().kernel_may_read() => {
            fail!(CL_INVALID_ARG_VALUE, "argument {index} is read_only, but the image's flags forbid reading")
        }
        ArgKind::Image(_, Access::WriteOnly) if !mem.flags().kernel_may_write() => {
            fail!(CL_INVALID_ARG_VALUE, "argument {index} is write_only, but the image's flags forbid writing")
        }
        _ => Ok(()),
    }
}
