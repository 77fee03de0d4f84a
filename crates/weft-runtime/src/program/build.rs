//! Building, compiling and linking: each is checked at once into a [`Job`], which may run on another thread.

use std::os::unix::ffi::OsStringExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use weft_abi::binary::{Binary, Kind};
use weft_abi::options::{self, Parsed};
use weft_abi::protocol::{ByteBuf, Compile, Dialect, Output, Request};
use weft_system::environment::is_under_debugger;
use weft_system::fork::PerProcess;

use super::code::journal;
use super::object::{Origin, check_size};
use super::{Build, Executable, Program};
use crate::cl::*;
use crate::device::DeviceInfo;
use crate::error::{guarded, log};
use crate::{Context, Device, Error, Result, cache, compiler, ensure, error, trace};

/// What diagnostics call a program's source.
const SOURCE_NAME: &str = "program.cl";
const NV_OPTIONS: &str = "cl_nv_compiler_options";
/// The most builds that run in the background. Further ones run in their call.
const MAX_IN_BACKGROUND: usize = 256;

/// Work that has begun: its devices' status is `CL_BUILD_IN_PROGRESS` until it has run.
#[must_use]
pub struct Job {
    program: Arc<Program>,
    /// By index of the program's devices.
    inputs: Vec<(usize, Input)>,
    product: Kind,
    warnings: String,
    /// `-cl-nv-verbose`.
    report_resources: bool,
    /// The code for a failure.
    failure: cl_int,
}

enum Input {
    /// The request that gives the portable bitcode.
    Request(Box<Request>),
    Binary(Arc<Binary>),
}

impl Program {
    /// `clBuildProgram`. No devices means all.
    pub fn build(self: &Arc<Self>, devices: &[Arc<Device>], options: &str) -> Result<Job> {
        let linked = matches!(self.origin, Origin::Link);
        ensure!(!linked, CL_INVALID_OPERATION, "a program that clLinkProgram made cannot be built");
        self.begin(devices, options, Vec::new(), Kind::Executable)
    }

    /// `clCompileProgram`. No devices means all.
    pub fn compile(
        self: &Arc<Self>,
        devices: &[Arc<Device>],
        options: &str,
        headers: &[(String, Arc<Program>)],
    ) -> Result<Job> {
        let has_code = self.source().or(self.il()).is_some();
        ensure!(has_code, CL_INVALID_OPERATION, "the program has neither source nor SPIR-V to compile");
        let mut sources = Vec::new();
        let mut names = std::collections::HashSet::new();
        for (name, header) in headers {
            self.context().check_same(header.context(), "a program of input_headers")?;
            let source = header.source().ok_or_else(|| error!(CL_INVALID_OPERATION, "header {name} has no source"))?;
            if names.insert(name) {
                sources.push((name, source));
            }
        }
        check_size(sources.iter().map(|(_, source)| source.len()).sum(), "input_headers")?;
        let sources = sources.into_iter().map(|(name, source)| (name.clone(), ByteBuf::from(source)));
        self.begin(devices, options, sources.collect(), Kind::Object)
    }

    /// `clLinkProgram`, whose new program is the job's. No devices means all.
    pub fn link(context: Arc<Context>, devices: &[Arc<Device>], options: &str, parts: &[Arc<Self>]) -> Result<Job> {
        let devices = if devices.is_empty() { context.devices() } else { devices };
        devices.iter().try_for_each(|device| context.index_of(device).map(drop))?;
        parts.iter().try_for_each(|part| context.check_same(part.context(), "a program of input_programs"))?;
        let parsed = options::parse_link(options).map_err(|why| error!(CL_INVALID_LINKER_OPTIONS, "{why}"))?;
        let mut inputs = Vec::new();
        for (index, device) in devices.iter().enumerate() {
            let builds: Vec<_> = parts.iter().filter_map(|part| part.build_for(device).ok()).collect();
            let busy = builds.iter().any(|build| build.status == CL_BUILD_IN_PROGRESS);
            ensure!(!busy, CL_INVALID_OPERATION, "a program of input_programs is still being compiled");
            let binaries = builds.iter().filter_map(|build| build.binary.as_ref());
            let linkable = binaries.filter(|binary| binary.kind != Kind::Executable);
            let modules: Vec<_> = linkable.map(|binary| ByteBuf::from(&binary.bitcode[..])).collect();
            if !modules.is_empty() {
                let whole = modules.len() == parts.len();
                ensure!(whole, CL_INVALID_OPERATION, "some of input_programs are no object or library for the device");
                inputs.push((index, Input::Request(Box::new(Request::Link { modules }))));
            }
        }
        ensure!(!inputs.is_empty(), CL_INVALID_OPERATION, "input_programs holds no compiled object or library");
        let program = Self::unbuilt(devices.to_vec(), context.clone(), Origin::Link);
        for &(index, _) in &inputs {
            program.state().builds[index] = in_progress(options, None);
        }
        let product = if parsed.options.create_library { Kind::Library } else { Kind::Executable };
        Ok(Job {
            program,
            inputs,
            product,
            warnings: parsed.warnings,
            report_resources: false,
            failure: CL_LINK_PROGRAM_FAILURE,
        })
    }

    fn begin(
        self: &Arc<Self>,
        devices: &[Arc<Device>],
        text: &str,
        headers: Vec<(String, ByteBuf)>,
        product: Kind,
    ) -> Result<Job> {
        let (bad_options, failure) = match product {
            Kind::Executable => (CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE),
            _ => (CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE),
        };
        let listed = devices.iter().map(|device| self.index_of(device)).collect::<Result<Vec<_>>>()?;
        let chosen = (0..self.devices().len()).filter(|index| listed.is_empty() || listed.contains(index));
        let mut state = self.state();
        ensure!(state.kernels == 0, CL_INVALID_OPERATION, "the program has {} kernel objects attached", state.kernels);
        let busy = chosen.clone().any(|index| state.builds[index].status == CL_BUILD_IN_PROGRESS);
        ensure!(!busy, CL_INVALID_OPERATION, "an earlier build of the program has not ended");

        let Parsed { mut options, warnings } = options::parse_compile(text).map_err(|why| {
            // Applications answer any failed build by showing the log. An earlier success stands.
            for index in chosen.clone() {
                let Build { status, binary, .. } = &*state.builds[index];
                if *status != CL_BUILD_SUCCESS {
                    let (status, options, log) = (CL_BUILD_ERROR, text.to_owned(), format!("error: {why}\n"));
                    state.builds[index] = Arc::new(Build { status, options, log, ..Build::none(binary.clone()) });
                }
            }
            Error::new(bad_options, why.to_string())
        })?;

        // The sanitizer's reports name lines and variables.
        options.describe_source = crate::settings::settings().sanitize;

        // Optimised code has no variables to print. Elsewhere `-g` must not cost speed, for profilers need it too.
        options.opt_disable |= options.debug && is_under_debugger();
        let mut inputs = Vec::new();
        for index in chosen {
            let input = match &self.origin {
                Origin::Source(source) => Input::Request(Box::new(Request::Compile(Compile {
                    source: ByteBuf::from(&source[..]),
                    name: SOURCE_NAME.to_owned(),
                    headers: headers.clone(),
                    options: options.clone(),
                    dialect: dialect(self.devices()[index].info()),
                    directory: std::env::current_dir().unwrap_or("/".into()).into_os_string().into_vec().into(),
                    source_directory: options.debug.then(|| cache::publish_source(SOURCE_NAME, source)).flatten(),
                }))),
                Origin::Il { module, .. } => Input::Request(Box::new(Request::Translate {
                    spirv: ByteBuf::from(&module[..]),
                    constants: state.constants.clone().into_iter().collect(),
                    options: options.clone(),
                })),
                Origin::Binary | Origin::Link => {
                    Input::Binary(state.builds[index].binary.clone().expect("a loaded binary is never dropped"))
                }
            };
            state.builds[index] = in_progress(text, input.binary());
            inputs.push((index, input));
        }
        Ok(Job {
            program: self.clone(),
            inputs,
            product,
            warnings,
            report_resources: options.report_resources,
            failure,
        })
    }
}

impl Input {
    fn binary(&self) -> Option<Arc<Binary>> {
        if let Self::Binary(binary) = self { Some(binary.clone()) } else { None }
    }
}

fn in_progress(options: &str, binary: Option<Arc<Binary>>) -> Arc<Build> {
    Arc::new(Build { status: CL_BUILD_IN_PROGRESS, options: options.to_owned(), ..Build::none(binary) })
}

impl Job {
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn run(self) -> Result<()> {
        let mut outcome = Ok(());
        for (index, input) in self.inputs {
            let options = self.program.state().builds[index].options.clone();
            let mut build = Build { options, log: self.warnings.clone(), ..Build::none(input.binary()) };
            let make = || guarded(|| make(&self.program.devices()[index], input, self.product, &mut build));
            build.status = match trace::building(|| "program".into(), make) {
                Ok(true) => CL_BUILD_SUCCESS,
                Ok(false) => CL_BUILD_ERROR,
                Err(error) => {
                    build.log += &format!("error: {}\n", error.reason());
                    CL_BUILD_ERROR
                }
            };
            let may_report = self.report_resources && self.program.devices()[index].info().supports(NV_OPTIONS);
            if let Some(executable) = build.executable.as_ref().filter(|_| may_report) {
                build.log += &executable.resource_report();
            }
            if build.status == CL_BUILD_ERROR {
                log(format_args!("the build log says:\n{}", build.log.trim_end()));
                let first = build.log.lines().find(|line| line.contains("error")).unwrap_or_default();
                outcome = outcome.and(Err(Error::new(self.failure, format!("the build log says: {first}"))));
            }
            self.program.state().builds[index] = Arc::new(build);
        }
        outcome
    }

    /// Runs the job on another thread, where there is one to be had, and then calls `done` once.
    pub fn run_in_background(self, done: impl FnOnce(&Arc<Program>) + Send + 'static) {
        static RUNNING: PerProcess<AtomicUsize> = PerProcess::new();
        let crowded = RUNNING.get().fetch_add(1, Ordering::Relaxed) >= MAX_IN_BACKGROUND;
        let work = move || {
            let program = self.program.clone();
            if let Err(error) = self.run() {
                program.context().report("a build in the background failed", &error);
            }
            RUNNING.get().fetch_sub(1, Ordering::Relaxed);
            done(&program);
        };
        // The work is sent only to a thread that exists, so that a failure to start one loses nothing.
        let (sender, receiver) = std::sync::mpsc::channel();
        let serve = move || receiver.into_iter().for_each(|work: Box<dyn FnOnce() + Send>| work());
        if !crowded && crate::pool::spawn("weft-build", serve).is_ok() {
            let _ = sender.send(Box::new(work));
        } else {
            work();
        }
    }
}

/// Fills in `build`, and says whether the compiler accepted the program.
fn make(device: &Device, input: Input, kind: Kind, build: &mut Build) -> Result<bool> {
    let mut ask = |request| {
        let response = compiler::ask_cached(request);
        build.log += &response.log;
        response.output
    };
    let bitcode = match input {
        Input::Binary(binary) => binary.bitcode.clone(),
        Input::Request(request) => {
            let recorded = journal::is_on().then(|| request.clone());
            let Some(Output::Module { bitcode, dependencies }) = ask(*request) else { return Ok(false) };
            if let Some(request) = recorded {
                journal::module(*request, &build.options, &bitcode, &dependencies);
            }
            bitcode.into_vec()
        }
    };
    if kind == Kind::Executable {
        let (module, target) = (ByteBuf::from(&bitcode[..]), device.backend().code().target().clone());
        let Some(Output::Program { prepared, info }) = ask(Request::Prepare { module, target }) else {
            return Ok(false);
        };
        let executable = Executable::new(device.backend().clone(), prepared, info)?;
        journal::program(&executable, &bitcode);
        build.executable = Some(Arc::new(executable));
    }
    build.binary = Some(Arc::new(Binary { kind, bitcode }));
    Ok(true)
}

/// What a device offers to OpenCL C.
pub fn dialect(device: &DeviceInfo) -> Dialect {
    let features = device.extensions.iter().chain(&device.features).map(|named| named.name.to_owned()).collect();
    let mut macros = vec!["__OPENCL_VERSION__=310".to_owned()];
    macros.push(format!("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE={}", device.max_global_variable));
    if device.images.max_2d > 0 {
        macros.push("__IMAGE_SUPPORT__=1".to_owned());
    }
    if device.kind == CL_DEVICE_TYPE_GPU {
        macros.push("__WEFT_GPU__=1".to_owned());
    }
    Dialect { features, macros }
}
