//! An executable program on one device, and the native code of its kernels.

mod assumptions;
mod heat;
mod variants;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use blake3::Hash;
use serde::Serialize;
use weft_abi::program::{KernelInfo, KernelRole, ProgramInfo};
use weft_abi::protocol::{ByteBuf, Emit, Generate, Output, Request};
use weft_abi::target::{CpuTarget, Target, Variant};

use self::variants::Variants;
use super::{Code, DeviceBlock, Launch, printf};
use crate::device::Backend;
use crate::error::log;
use crate::{Execution, Result, clock, compiler, ensure, error};

/// The most bytes of arguments. Devices promise far fewer, but programs pass that on other drivers.
const MAX_ARGS_SIZE: u32 = 1 << 20;

pub struct Executable {
    info: ProgramInfo,
    /// The user's kernels.
    by_name: HashMap<String, u32>,
    constructors: Vec<u32>,
    /// How running the constructors went.
    constructed: OnceLock<Result<()>>,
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
            self.constructed.get_or_init(|| self.construct(execution)).clone()?;
        }
        let (device, variants) = (self.backend.code(), self.variants(launch.kernel));
        let loaded = variants.best(launch).expect("code is provided before a launch is queued");
        if !variants.watches() {
            return device.launch(launch, &loaded.code, execution);
        }
        let start = clock::now();
        device.launch(launch, &loaded.code, execution)?;
        let (executable, observation) = (self.clone(), variants::Observation::of(launch, loaded, start));
        match execution.queue().stream() {
            None => observation.end(&executable),
            Some(_) => execution.then(move || {
                observation.end(&executable);
                Ok(())
            }),
        }
        Ok(())
    }

    pub(super) fn variants(&self, kernel: u32) -> &Variants {
        &self.variants[kernel as usize]
    }

    fn construct(self: &Arc<Self>, execution: &Execution) -> Result<()> {
        self.constructors.iter().try_for_each(|&kernel| {
            let launch = Launch::single(self.clone(), kernel);
            self.backend.code().launch(&launch, self.code(kernel)?, execution)?;
            // Other queues must not start before this has ended.
            execution.queue().stream().map_or(Ok(()), |stream| stream.synchronize())
        })
    }

    fn key(&self, what: impl Serialize) -> Hash {
        compiler::key(&(self.identity, what))
    }

    /// The code of a variant, from the cache or the compiler.
    fn generate(&self, kernel: u32, variant: &Variant) -> Result<Arc<dyn Code>> {
        self.generate_for(self.backend.code().target(), self.key(("code", kernel, variant)), kernel, variant)
    }

    /// The same for a launch that has no other code. Where LLVM fails on vectors, slow code is better than none.
    fn generate_or_scalar(&self, kernel: u32, variant: &Variant) -> Result<Arc<dyn Code>> {
        self.generate(kernel, variant).or_else(|error| match self.backend.code().target() {
            Target::Cpu(cpu) if cpu.lanes.is_none() => {
                log(format_args!("trying the scalar path, as there is {error}"));
                let scalar = Target::Cpu(CpuTarget { lanes: Some(1), ..cpu.clone() });
                self.generate_for(&scalar, self.key(("scalar code", kernel, variant)), kernel, variant)
            }
            _ => Err(error),
        })
    }

    fn generate_for(&self, target: &Target, key: Hash, kernel: u32, variant: &Variant) -> Result<Arc<dyn Code>> {
        let info = self.kernel(kernel);
        let request = || {
            let (prepared, target, variant) = (self.prepared.clone(), target.clone(), variant.clone());
            Request::Generate(Generate { prepared, kernel, target, variant, emit: Emit::Code })
        };
        let response =
            crate::trace::building(|| format!("code of {}", info.name), || compiler::ask_once(&key, request));
        let refusal = || error!(CL_OUT_OF_RESOURCES, "no code for kernel {}: {}", info.name, response.log.trim_end());
        self.load(kernel, response.output.ok_or_else(refusal)?)
    }

    /// The code of a variant, if the cache has it.
    fn recall(&self, kernel: u32, variant: &Variant) -> Option<Arc<dyn Code>> {
        let output = compiler::recall(&self.key(("code", kernel, variant)))?.output?;
        self.load(kernel, output).ok()
    }

    fn load(&self, kernel: u32, output: Output) -> Result<Arc<dyn Code>> {
        let note_size = |bytes| self.variants(kernel).note_size(bytes, self.backend.info().compute_units);
        match &output {
            Output::Cpu(code) => note_size(code.object.len()),
            // The text of an instruction is several times its encoding.
            Output::Gpu(code) => note_size(code.ptx.len() / 4),
            _ => {}
        }
        self.backend.code().load(self.kernel(kernel), output)
    }
}
