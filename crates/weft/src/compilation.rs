//! What `weft build` and `weft explain` share: from a file to a prepared program, without any device.

use std::cell::RefCell;
use std::env;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use weft_abi::binary::{Binary, BinaryError};
use weft_abi::explanation::Explanation;
use weft_abi::program::{KernelInfo, KernelRole};
use weft_abi::protocol::{ByteBuf, Compile, CompileOptions, Emit, Generate, Output, Request};
use weft_abi::target::{CpuTarget, GpuTarget, Target, Variant};
use weft_runtime::program::{MAX_SOURCE_SIZE, dialect};

/// A value of `--target`.
#[derive(Clone)]
pub enum TargetName {
    /// The host's processor, or the given instruction set.
    Cpu(Option<String>),
    Gpu(u32),
}

pub fn parse_target(name: &str) -> Result<TargetName, String> {
    Ok(match name {
        "cpu" => TargetName::Cpu(None),
        _ if name.starts_with("sm_") => {
            let sm = name["sm_".len()..].parse().ok().filter(|&sm| sm >= weft_abi::gpu::OLDEST_SM);
            TargetName::Gpu(sm.ok_or("expected sm_70 or later")?)
        }
        _ if is_unknown(name) => {
            return Err("expected cpu, an instruction set that --help lists, or sm_70 or later".into());
        }
        _ => TargetName::Cpu(Some(name.to_owned())),
    })
}

/// Only the compiler knows the instruction sets. If it cannot answer, the build will say why.
fn is_unknown(isa: &str) -> bool {
    let request = Request::FindTarget(Target::Cpu(CpuTarget::new(isa)));
    matches!(weft_runtime::compiler::ask(&request).output, Some(Output::Exists(false)))
}

/// What to report of the compiler's passes.
#[derive(Clone, Default)]
pub struct Watch {
    pub print_after: Vec<String>,
    pub time_passes: bool,
}

impl Watch {
    pub fn is_on(&self) -> bool {
        self.time_passes || !self.print_after.is_empty()
    }
}

/// Asks the compiler, and prints its log.
struct Compiler {
    watch: Watch,
    /// The passes to print after that have not run yet.
    awaited: RefCell<Vec<String>>,
}

impl Compiler {
    fn ask(&self, request: Request) -> Option<Output> {
        let Watch { print_after, time_passes } = self.watch.clone();
        let watched = |request| Request::Watched { request: Box::new(request), print_after, time_passes };
        let response = weft_runtime::compiler::ask(&if self.watch.is_on() { watched(request) } else { request });
        eprint!("{}", response.log);
        self.awaited.borrow_mut().retain(|pass| pass != "all" && !response.log.contains(&format!("; after {pass}\n")));
        response.output
    }
}

pub struct Program {
    compiler: Compiler,
    pub target: Target,
    pub portable: Vec<u8>,
    prepared: ByteBuf,
    kernels: Vec<KernelInfo>,
}

impl Program {
    /// Reads SPIR-V from a `.spv` file, and a binary or source from any other. Diagnostics go to standard error.
    pub fn build(file: &Path, target: TargetName, options: CompileOptions) -> Result<Self> {
        Self::build_watched(file, target, options, Watch::default())
    }

    pub fn build_watched(file: &Path, target: TargetName, options: CompileOptions, watch: Watch) -> Result<Self> {
        let compiler = Compiler { awaited: watch.print_after.clone().into(), watch };
        // A pipe has no size to ask for.
        let mut contents = Vec::new();
        let read = File::open(file).and_then(|file| file.take(MAX_SOURCE_SIZE as u64 + 1).read_to_end(&mut contents));
        let size = read.with_context(|| format!("cannot read {}", file.display()))?;
        ensure!(size <= MAX_SOURCE_SIZE, "{} is over the limit of {MAX_SOURCE_SIZE} bytes", file.display());
        let binary = match Binary::from_bytes(&contents) {
            Err(BinaryError::Foreign) => None,
            binary => Some(binary.with_context(|| format!("cannot read {}", file.display()))?),
        };
        let contents = contents.into();

        let cpu = weft_cpu::discover().pop().context("this processor has neither SSE4.2 nor NEON")?;
        let mut chosen = cpu.code().target().clone();
        match (target, &mut chosen) {
            (TargetName::Cpu(Some(isa)), Target::Cpu(host)) => host.isa = isa,
            (TargetName::Gpu(sm), _) => chosen = Target::Gpu(GpuTarget::new(sm)),
            _ => {}
        }
        let request = if let Some(Binary { bitcode, .. }) = binary {
            Request::Link { modules: vec![bitcode.into()] }
        } else if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("spv")) {
            Request::Translate { spirv: contents, constants: Vec::new(), options }
        } else {
            let directory = env::current_dir().unwrap_or("/".into()).into_os_string().into_vec().into();
            // Both devices offer the same language.
            let (name, mut dialect) = (file.display().to_string(), dialect(cpu.info()));
            dialect.macros.extend(matches!(chosen, Target::Gpu(_)).then(|| "__WEFT_GPU__=1".into()));
            let (source, headers, source_directory) = (contents, Vec::new(), None);
            Request::Compile(Compile { source, name, headers, options, dialect, directory, source_directory })
        };
        let failed = || format!("{} did not build", file.display());
        let Some(Output::Module { bitcode, .. }) = compiler.ask(request) else { bail!(failed()) };
        let request = Request::Prepare { module: bitcode.clone(), target: chosen.clone() };
        let Some(Output::Program { prepared, info }) = compiler.ask(request) else { bail!(failed()) };
        Ok(Self { compiler, target: chosen, portable: bitcode.into_vec(), prepared, kernels: info.kernels })
    }

    pub fn pass_that_never_ran(&self) -> Option<String> {
        self.compiler.awaited.borrow().first().cloned()
    }

    /// The kernel of that name, or else all, each with its index.
    pub fn kernels(&self, name: Option<&str>) -> Result<Vec<(u32, &KernelInfo)>> {
        let chosen: Vec<_> = (0..).zip(&self.kernels).filter(|(_, k)| name.is_none_or(|name| k.name == name)).collect();
        if let (Some(name), []) = (name, chosen.as_slice()) {
            let users = self.kernels.iter().filter(|kernel| kernel.role == KernelRole::User);
            let names: Vec<_> = users.map(|kernel| kernel.name.as_str()).collect();
            bail!("the program has no kernel {name}; it has: {}", names.join(", "));
        }
        Ok(chosen)
    }

    pub fn generate(&self, kernel: u32, variant: Variant, emit: Emit) -> Result<Output> {
        let (prepared, target) = (self.prepared.clone(), self.target.clone());
        let output = self.compiler.ask(Request::Generate(Generate { prepared, kernel, target, variant, emit }));
        output.with_context(|| format!("the kernel {} did not build", self.kernels[kernel as usize].name))
    }

    pub fn explain(&self, kernel: u32, variant: Variant) -> Result<Explanation> {
        let Target::Cpu(target) = self.target.clone() else { bail!("only the CPU's code can be explained") };
        match self.compiler.ask(Request::Explain { prepared: self.prepared.clone(), kernel, target, variant }) {
            Some(Output::Explanation(explanation)) => Ok(explanation),
            _ => bail!("the kernel {} did not build", self.kernels[kernel as usize].name),
        }
    }
}

/// What most launches satisfy, and what the driver assumes once a kernel is hot.
pub fn usual_variant(kernel: &KernelInfo) -> Variant {
    Variant {
        narrow_ids: true,
        uniform_groups: true,
        zero_offset: true,
        disjoint_buffers: true,
        aligned_buffers: true,
        local_size: kernel.required_local_size,
        ..Variant::default()
    }
}
