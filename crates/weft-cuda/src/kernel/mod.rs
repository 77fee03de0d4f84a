//! Loading kernels, and launching them.

mod grid;
pub mod nested;

use std::sync::Arc;
use std::time::Duration;

use weft_abi::gpu::{self, LOCAL_MEMORY, WARP_SIZE};
use weft_abi::launch::Environment;
use weft_abi::printf;
use weft_abi::program::{Globals, KernelInfo, KernelRole};
use weft_abi::protocol::{ByteBuf, Output};
use weft_abi::target::{GpuTarget, Target};
use weft_runtime::cache::Cache;
use weft_runtime::device::Stream as _;
use weft_runtime::program::{Code, DeviceBlock, DeviceCode, FirstCode, GroupShape, Launch, TimeReport};
use weft_runtime::{Execution, Mode, Result, cache, fail, settings};

use crate::Connection;
use crate::driver::{self, Context, Current, Grid, Kernel, Marker, Module, Outcome};
use crate::memory::{GpuMemory, Scratch};
use crate::queue::GpuStream;

pub const PRINTF_BUFFER: usize = 16 << 20;
/// The most shared memory that a launch asks for: local memory, with room for the gaps that align its parts.
const SHARED_MEMORY: u32 = LOCAL_MEMORY + (15 << 10);
/// Code for any group size has 64 registers, and may be several times slower for it. A launch of this many work-items
/// is worth the risk of a second compilation.
const LARGE_LAUNCH: u64 = 1 << 16;

pub struct Kernels {
    connection: Arc<Connection>,
    memory: Arc<GpuMemory>,
    target: Target,
}

struct Loaded {
    context: Context,
    kernel: Arc<Kernel>,
    merged: gpu::Merged,
    uses_textures: bool,
    candidates: u8,
}

impl Code for Loaded {
    fn resources(&self) -> Option<String> {
        let used = self.kernel.resources(&self.context.enter().ok()?).ok()?;
        Some(format!("Used {} registers, {} bytes stack frame", used.registers, used.stack_bytes))
    }

    fn candidates(&self) -> u8 {
        self.candidates
    }
}

/// Loads one kernel, from the cache if the driver has compiled this PTX before. `offsets` are for [`Kernel::new`].
pub fn load_ptx(current: &Current, ptx: &str, symbol: &str, offsets: Vec<usize>) -> Outcome<Arc<Kernel>> {
    load_through(cache::global(), current, ptx, symbol, offsets)
}

fn load_through(
    cache: Option<&Cache>,
    current: &Current,
    ptx: &str,
    symbol: &str,
    offsets: Vec<usize>,
) -> Outcome<Arc<Kernel>> {
    let key = blake3::Hasher::new().update(current.compiler_identity().as_bytes()).update(ptx.as_bytes()).finalize();
    let image = match cache.and_then(|cache| cache.get::<ByteBuf>(&key)) {
        Some(image) => image,
        None => {
            let image = ByteBuf::from(current.assemble(ptx)?);
            cache.inspect(|cache| cache.put(&key, &image));
            image
        }
    };
    // SAFETY: the image is from `assemble`; the cache checks that an entry is whole.
    let module = unsafe { Module::load(current, &image)? };
    Kernel::new(current, module, symbol, offsets)
}

/// Where the parameters that [`gpu`] describes lie in a launch's record followed by its argument block.
fn parameter_offsets(kernel: &KernelInfo) -> Vec<usize> {
    let slots = kernel.args.iter().filter(|_| kernel.role != KernelRole::Block);
    [0].into_iter().chain(slots.map(|arg| size_of::<gpu::Launch>() + arg.offset as usize)).collect()
}

impl Kernels {
    pub(crate) fn new(connection: Arc<Connection>, memory: Arc<GpuMemory>) -> Self {
        let target = GpuTarget {
            sm: connection.card.sm,
            filters_in_hardware: settings::flag("WEFT_GPU_FILTER"),
            candidate_seed: settings::parsed("WEFT_TILE_SEED", "a number", |_| true),
        };
        Self { target: Target::Gpu(target), connection, memory }
    }

    fn load_code(&self, cache: Option<&Cache>, info: &KernelInfo, code: Output) -> Result<Arc<dyn Code>> {
        let Output::Gpu(code) = code else { fail!(CL_INVALID_PROGRAM_EXECUTABLE, "the code is not for a GPU") };
        let current = self.connection.context()?.enter()?;
        let kernel = load_through(cache, &current, &code.ptx, &code.symbol, parameter_offsets(info))?;
        kernel.allow_shared_memory(&current, SHARED_MEMORY)?;
        self.memory.copier.load(&current);
        // The host's part of such a launch would hide the card's.
        let candidates = if needs_the_host(info) { 1 } else { code.candidates };
        let (merged, uses_textures) = (code.merged, code.uses_textures);
        Ok(Arc::new(Loaded { context: *current, kernel, merged, uses_textures, candidates }))
    }

    /// Runs a kernel that needs the host afterwards, to print or to launch its children.
    fn launch_and_serve(&self, launch: &Launch, code: &Loaded, execution: &Execution) -> Result<()> {
        let queue = GpuStream::of(execution)?;
        let mut environment = launch.environment();
        let prints = |kernel: u32| launch.executable.kernel(kernel).uses.printf;
        let mut output = None;
        if prints(launch.kernel) || launch.info().blocks.iter().copied().any(prints) {
            let buffer = output.insert(Scratch::new(&self.memory, size_of::<printf::Header>() + PRINTF_BUFFER)?);
            buffer.write(0, &[printf::Header { used: 0, capacity: PRINTF_BUFFER as u64 }])?;
            environment.printf = buffer.address();
        }
        let result = if launch.info().uses.device_enqueue {
            nested::run(&self.memory, launch, environment, queue, execution.span(), |environment| {
                issue(launch, code, environment, queue)
            })
        } else {
            issue(launch, code, environment, queue)
        };
        // Whatever failed, the buffer must outlive the kernels that did start.
        let ended = queue.synchronize();
        if let (Some(buffer), Ok(())) = (output, &ended) {
            let used = buffer.read_words(0, 1)?[0].min(PRINTF_BUFFER as u64) as usize;
            let words = buffer.read_words(0, (size_of::<printf::Header>() + used) / 8)?;
            launch.executable.print(&words.into_iter().flat_map(u64::to_ne_bytes).collect::<Vec<_>>());
        }
        result.and(ended)
    }
}

impl DeviceCode for Kernels {
    fn target(&self) -> &Target {
        &self.target
    }

    fn group_shape(&self) -> GroupShape {
        let (lanes, best_size) = (WARP_SIZE.into(), grid::USUAL_GROUP_SIZE);
        GroupShape { lanes, lanes_span_rows: true, best_size, best_width: 2 * lanes, groups_per_unit: 1 }
    }

    fn mode(&self, launch: &Launch) -> Mode {
        if needs_the_host(launch.info()) { Mode::Synchronising } else { Mode::Streamed }
    }

    fn first_code(&self, launch: &Launch) -> FirstCode {
        if launch.work_items() >= LARGE_LAUNCH { FirstCode::ThisLocalSize } else { FirstCode::AnyLocalSize }
    }

    fn code_size(&self, code: &Output) -> usize {
        // The text of an instruction is several times its encoding.
        if let Output::Gpu(code) = code { code.ptx.len() / 4 } else { 0 }
    }

    fn load(&self, info: &KernelInfo, code: Output) -> Result<Arc<dyn Code>> {
        self.load_code(cache::global(), info, code)
    }

    fn load_confidential(&self, info: &KernelInfo, code: Output) -> Result<Arc<dyn Code>> {
        self.load_code(None, info, code)
    }

    fn create_globals(&self, globals: &Globals) -> Result<Box<dyn DeviceBlock>> {
        let align = globals.align.max(1);
        let memory = Scratch::new(&self.memory, (globals.size + align) as usize)?;
        let address = memory.address().next_multiple_of(align);
        let mut bytes = globals.initial.clone();
        bytes.resize(globals.size as usize, 0);
        for &offset in &globals.relocations {
            if let Some(word) = bytes.get_mut(offset as usize..).and_then(<[u8]>::first_chunk_mut) {
                *word = u64::from_le_bytes(*word).wrapping_add(address).to_le_bytes();
            }
        }
        memory.write((address - memory.address()) as usize, &bytes)?;
        Ok(Box::new(GlobalsBlock { address, _memory: memory }))
    }

    fn launch(&self, launch: &Launch, code: &Arc<dyn Code>, execution: &Execution) -> Result<()> {
        let code = code.downcast::<Loaded>();
        refresh_textures(launch, code, execution)?;
        if needs_the_host(launch.info()) {
            self.launch_and_serve(launch, code, execution)
        } else {
            issue(launch, code, launch.environment(), GpuStream::of(execution)?)
        }
    }

    fn time(&self, launch: &Launch, code: &Arc<dyn Code>, execution: &Execution, report: TimeReport) -> Result<()> {
        let code = code.downcast::<Loaded>();
        refresh_textures(launch, code, execution)?;
        let current = code.context.enter()?;
        let (start, end) = (Marker::for_timing(&current)?, Marker::for_timing(&current)?);
        // Outside any graph, since the time to make one would count.
        GpuStream::of(execution)?.issue(|current, stream| {
            stream.record(current, &start)?;
            for piece in pieces(launch, code, launch.environment()) {
                // SAFETY: see `pieces`.
                unsafe { stream.launch(current, &piece)? };
            }
            stream.record(current, &end)
        })?;
        let context = code.context;
        execution.then(move || {
            let nanoseconds = end.nanoseconds_since(&context.enter()?, &start)?;
            report(Duration::from_nanos(nanoseconds.unsigned_abs()));
            Ok(())
        });
        Ok(())
    }
}

/// Whether the host has work to do after the kernel, before the next command may start.
fn needs_the_host(kernel: &KernelInfo) -> bool {
    kernel.uses.printf || kernel.uses.device_enqueue
}

/// A block may filter an image that its parent only captures.
fn refresh_textures(launch: &Launch, code: &Loaded, execution: &Execution) -> Result<()> {
    let mut blocks = launch.info().blocks.iter().filter_map(|&block| launch.executable.code(block).ok());
    if code.uses_textures || blocks.any(|block| block.downcast::<Loaded>().uses_textures) {
        launch.refresh_textures(execution)?;
    }
    Ok(())
}

fn issue(launch: &Launch, code: &Loaded, environment: Environment, queue: &GpuStream) -> Result<()> {
    // SAFETY: see `pieces`.
    Ok(pieces(launch, code, environment).try_for_each(|piece| unsafe { queue.launch(piece) })?)
}

/// The driver's launches. The runtime keeps their code and their arguments' memory until the command has ended.
fn pieces(launch: &Launch, code: &Loaded, environment: Environment) -> impl Iterator<Item = driver::Launch> {
    grid::pieces(&launch.range).map(move |grid::Piece { first_group, groups, threads }| {
        let record = gpu::Launch { range: launch.range, environment, first_group };
        let shared_memory =
            grid::shared_memory(launch.local_memory, code.merged.further_local_memory, threads.iter().product());
        let groups = std::array::from_fn(|dim| groups[dim] / code.merged.groups[dim]);
        let grid = Grid { groups, threads, shared_memory };
        // SAFETY: the record is all words, without padding, and the code is the launch's.
        unsafe {
            let record = std::slice::from_raw_parts((&raw const record).cast(), size_of_val(&record));
            driver::Launch::new(&code.kernel, grid, &[record, &launch.args])
        }
    })
}

struct GlobalsBlock {
    address: u64,
    _memory: Scratch,
}

impl DeviceBlock for GlobalsBlock {
    fn address(&self) -> u64 {
        self.address
    }
}
