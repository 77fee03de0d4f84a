//! An executable program on one device, and the native code of its kernels.

pub(super) mod allowance;
mod assumptions;
mod confidential;
mod heat;
pub(super) mod journal;
mod race;
mod remembered;
mod sampling;
mod tuner;
mod variants;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use blake3::Hash;
use serde::Serialize;
use weft_abi::program::{KernelInfo, KernelRole, ProgramInfo};
use weft_abi::protocol::{ByteBuf, Emit, Generate, Output, Request};
use weft_abi::target::{Target, Variant};

use self::variants::Variants;
use super::{Code, DeviceBlock, Launch, printf};
use crate::device::Backend;
use crate::error::log;
use crate::{Execution, Result, clock, compiler, ensure, error, fork};

/// The most bytes of arguments. Devices promise far fewer, but programs pass that on other drivers.
const MAX_ARGS_SIZE: u32 = 1 << 20;

/// Where a variant's code may be kept.
#[derive(Clone, Copy)]
enum Storage {
    Cache,
    /// It holds the values of [`confidential`] arguments.
    MemoryOnly,
}

pub struct Executable {
    info: ProgramInfo,
    /// The user's kernels.
    by_name: HashMap<String, u32>,
    constructors: Vec<u32>,
    /// How running the constructors went.
    constructed: OnceLock<Result<()>>,
    /// The [`fork::generation`] in which they began.
    constructed_in: crate::sync::OnceLock<u32>,
    prepared: ByteBuf,
    /// Stands for `prepared` and the target in the cache's keys.
    identity: Hash,
    variants: Vec<Variants>,
    globals: Option<Box<dyn DeviceBlock>>,
    backend: Arc<dyn Backend>,
}

impl Executable {
    pub(super) fn new(backend: Arc<dyn Backend>, prepared: ByteBuf, info: ProgramInfo) -> Result<Self> {
        let device = backend.code();
        for KernelInfo { name, args_size, .. } in &info.kernels {
            ensure!(
                *args_size <= MAX_ARGS_SIZE,
                CL_OUT_OF_RESOURCES,
                "the arguments of kernel '{name}' are over the limit of {MAX_ARGS_SIZE} bytes"
            );
        }
        let with_role = |role| (0..).zip(&info.kernels).filter(move |(_, kernel)| kernel.role == role);
        Ok(Self {
            by_name: with_role(KernelRole::User).map(|(index, kernel)| (kernel.name.clone(), index)).collect(),
            constructors: with_role(KernelRole::Constructor).map(|(index, _)| index).collect(),
            constructed: OnceLock::new(),
            constructed_in: Default::default(),
            identity: compiler::key(&(&prepared, device.target())),
            variants: info.kernels.iter().map(|_| Variants::default()).collect(),
            globals: (info.globals.size > 0).then(|| device.create_globals(&info.globals)).transpose()?,
            info,
            prepared,
            backend,
        })
    }

    pub fn info(&self) -> &ProgramInfo {
        &self.info
    }

    pub fn kernel(&self, index: u32) -> &KernelInfo {
        &self.info.kernels[index as usize]
    }

    /// The index of one of the user's kernels.
    pub fn find(&self, name: &str) -> Option<u32> {
        self.by_name.get(name).copied()
    }

    /// The user's kernels, in the order of the source.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.info.kernels.iter().filter(|kernel| kernel.role == KernelRole::User).map(|kernel| &*kernel.name)
    }

    pub fn has_constructors(&self) -> bool {
        !self.constructors.is_empty()
    }

    /// Zero for a program without variables.
    pub fn globals_address(&self) -> u64 {
        self.globals.as_ref().map_or(0, |block| block.address())
    }

    /// A kernel's code for any launch. For the blocks of a running launch it is loaded already.
    pub fn code(&self, kernel: u32) -> Result<&Arc<dyn Code>> {
        self.variants(kernel).general(self, kernel)
    }

    /// A line for the build log on each of the user's kernels. It compiles them all.
    pub(super) fn resource_report(&self) -> String {
        let line = |name| match self.code(self.find(name)?) {
            Ok(code) => Some(format!("info: kernel '{name}': {}\n", code.resources()?)),
            Err(error) => Some(format!("warning: {}\n", error.reason())),
        };
        self.kernel_names().filter_map(line).collect()
    }

    /// Prints a `printf` buffer of one of these kernels: its header, and at least the bytes in use.
    pub fn print(&self, buffer: &[u8]) {
        if !printf::print(buffer, &self.info.strings) {
            log("a kernel printed more than CL_DEVICE_PRINTF_BUFFER_SIZE, and the rest was dropped");
        }
    }

    /// Loads all the code that `launch` needs, so that a failure can go to the call that enqueues it.
    pub(super) fn provide(&self, launch: &Launch) -> Result<()> {
        for &kernel in launch.info().blocks.iter().chain(&self.constructors) {
            self.code(kernel)?;
        }
        self.variants(launch.kernel).provide(launch)
    }

    pub(super) fn run(self: &Arc<Self>, launch: &Launch, execution: &Execution) -> Result<()> {
        if self.has_constructors() {
            self.construct_once(execution)?;
        }
        let (device, variants) = (self.backend.code(), self.variants(launch.kernel));
        let loaded = variants.best(launch).expect("code is provided before a launch is queued");
        let mut recorded = journal::Recorded::begin(launch, loaded, execution);
        let run_in = |code: &_, report| match report {
            None => device.launch(launch, code, execution),
            Some(report) => device.time(launch, code, execution, report),
        };
        let mut run = || {
            let (code, report) = loaded.code_for(launch, execution);
            match &mut recorded {
                None => run_in(code, report),
                Some(recorded) => recorded.time(code, || run_in(code, report)),
            }
        };
        if !variants.watches() {
            return run();
        }
        let start = clock::now();
        run()?;
        let (executable, observation) = (self.clone(), variants::Observation::of(launch, loaded, start));
        if execution.is_on_stream() {
            execution.then(move || {
                observation.end(&executable);
                Ok(())
            });
        } else {
            observation.end(&executable);
        }
        Ok(())
    }

    pub(super) fn variants(&self, kernel: u32) -> &Variants {
        &self.variants[kernel as usize]
    }

    fn construct_once(self: &Arc<Self>, execution: &Execution) -> Result<()> {
        let began_here = *self.constructed_in.get_or_init(fork::generation) == fork::generation();
        ensure!(
            began_here || self.constructed.get().is_some(),
            CL_OUT_OF_RESOURCES,
            "the process forked while the program's constructors ran; build the program anew"
        );
        self.constructed.get_or_init(|| self.construct(execution)).clone()
    }

    fn construct(self: &Arc<Self>, execution: &Execution) -> Result<()> {
        self.constructors.iter().try_for_each(|&kernel| {
            let launch = Launch::single(self.clone(), kernel);
            self.backend.code().launch(&launch, self.code(kernel)?, execution)?;
            // Other queues must not start before this has ended.
            execution.synchronize()
        })
    }

    fn key(&self, what: impl Serialize) -> Hash {
        compiler::key(&(self.identity, what))
    }

    /// The code of a variant, from the cache or the compiler.
    fn generate(&self, kernel: u32, variant: &Variant, storage: Storage) -> Result<Arc<dyn Code>> {
        let target = self.backend.code().target();
        self.load(target, kernel, variant, self.compile(target, kernel, variant, storage)?, storage)
    }

    /// The same for a launch that has no other code. Where LLVM fails, slow code is better than none.
    fn generate_or_fall_back(&self, kernel: u32, variant: &Variant, storage: Storage) -> Result<Arc<dyn Code>> {
        self.generate(kernel, variant, storage).or_else(|error| {
            let Some(simpler) = self.backend.code().fallback_target() else { return Err(error) };
            log(format_args!("trying the scalar path, as there is {error}"));
            self.load(&simpler, kernel, variant, self.compile(&simpler, kernel, variant, storage)?, storage)
        })
    }

    /// Makes sure that the cache has the code of a variant. Returns false if that cannot be compiled.
    fn store(&self, kernel: u32, variant: &Variant) -> bool {
        self.compile(self.backend.code().target(), kernel, variant, Storage::Cache).is_ok()
    }

    fn compile(&self, target: &Target, kernel: u32, variant: &Variant, storage: Storage) -> Result<Output> {
        let name = &self.kernel(kernel).name;
        let request = || {
            let (prepared, target, variant) = (self.prepared.clone(), target.clone(), variant.clone());
            Request::Generate(Generate { prepared, kernel, target, variant, emit: Emit::Code })
        };
        let ask = || match storage {
            Storage::Cache => compiler::ask_once(&self.code_key(target, kernel, variant), request),
            Storage::MemoryOnly => compiler::ask(&request()),
        };
        let response = crate::trace::building(|| format!("code of {name}"), ask);
        let refusal = || error!(CL_OUT_OF_RESOURCES, "no code for kernel {name}: {}", response.log.trim_end());
        response.output.ok_or_else(refusal)
    }

    fn code_key(&self, target: &Target, kernel: u32, variant: &Variant) -> Hash {
        self.key(("code", target, kernel, variant))
    }

    /// The code of a variant, if the cache has it.
    fn recall(&self, kernel: u32, variant: &Variant) -> Option<Arc<dyn Code>> {
        let target = self.backend.code().target();
        let output = compiler::recall(&self.code_key(target, kernel, variant))?.output?;
        self.load(target, kernel, variant, output, Storage::Cache).ok()
    }

    fn load(
        &self,
        target: &Target,
        kernel: u32,
        variant: &Variant,
        output: Output,
        storage: Storage,
    ) -> Result<Arc<dyn Code>> {
        self.variants(kernel).note_size(self.backend.code().code_size(&output), self.backend.info().compute_units);
        let tile = if let Output::Cpu(code) = &output { Some(code.tile) } else { None };
        let code = match storage {
            Storage::Cache => self.backend.code().load(self.kernel(kernel), output),
            Storage::MemoryOnly => self.backend.code().load_confidential(self.kernel(kernel), output),
        }?;
        journal::code(self, (target, kernel, variant), &*code, tile, storage);
        Ok(code)
    }
}
