//! The messages between the driver and the compiler process.
//!
//! A program passes through three forms:
//! 1. *portable* bitcode, from `Compile`, `Translate` and `Link`. It calls built-in functions by their
//!    OpenCL C names and knows nothing of Weft's internals, so program binaries hold this form.
//! 2. *prepared* bitcode, from `Prepare`: checked, described and lowered. Only this build reads it.
//! 3. code for one variant of one kernel, from `Generate`.

use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use serde_bytes::ByteBuf;

use crate::explanation::{Explanation, Tile};
use crate::gpu::Merged;
use crate::program::ProgramInfo;
use crate::sanitizer::Checks;
use crate::target::{CpuTarget, Target, Variant};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Answered by [`Output::Module`].
    Compile(Compile),
    /// Reads SPIR-V. Answered by [`Output::Module`].
    Translate { spirv: ByteBuf, constants: Vec<(u32, Vec<u8>)>, options: CompileOptions },
    /// Answered by [`Output::Module`].
    Link { modules: Vec<ByteBuf> },
    /// Answered by [`Output::Program`]. Finds every fault that would make `Generate` refuse the program.
    Prepare { module: ByteBuf, target: Target },
    /// Answered by [`Output::Cpu`], [`Output::Gpu`] or, for the other [`Emit`]s, [`Output::Text`].
    Generate(Generate),
    /// Answered by [`Output::Explanation`].
    Explain { prepared: ByteBuf, kernel: u32, target: CpuTarget, variant: Variant },
    /// Answered by [`Output::Exists`].
    FindTarget(Target),
    /// Answered like `request`, with a report on its passes in the log.
    Watched { request: Box<Request>, print_after: Vec<String>, time_passes: bool },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compile {
    pub source: ByteBuf,
    /// What diagnostics and debug information call the source.
    pub name: String,
    /// The headers of `clCompileProgram`, by include name.
    pub headers: Vec<(String, ByteBuf)>,
    pub options: CompileOptions,
    pub dialect: Dialect,
    /// The host's working directory, for relative includes.
    pub directory: ByteBuf,
    /// Where a debugger finds a file `name` with the source, if not in `directory`.
    pub source_directory: Option<String>,
}

/// What a device offers to OpenCL C.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    /// Extensions and `__opencl_c_*` features. Each becomes a macro.
    pub features: Vec<String>,
    /// Further macros, as `NAME=VALUE`.
    pub macros: Vec<String>,
}

/// Build options, parsed and checked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CompileOptions {
    pub language: Language,
    /// Whether `-cl-std` was given.
    pub names_language: bool,
    /// Arguments of `-D`, in order.
    pub defines: Vec<String>,
    /// Arguments of `-I`, in order.
    pub include_directories: Vec<String>,
    pub single_precision_constant: bool,
    pub denorms_are_zero: bool,
    pub correctly_rounded_divide_sqrt: bool,
    pub opt_disable: bool,
    pub mad_enable: bool,
    pub no_signed_zeros: bool,
    pub unsafe_math: bool,
    pub finite_math_only: bool,
    pub fast_relaxed_math: bool,
    pub uniform_work_group_size: bool,
    pub no_warnings: bool,
    pub warnings_are_errors: bool,
    pub kernel_arg_info: bool,
    pub debug: bool,
    /// Debug information alone, without what else `-g` changes.
    pub describe_source: bool,
    /// The argument of `-cl-nv-maxrregcount`: the most registers that a thread of the GPU may use.
    pub max_registers: Option<u32>,
    /// `-cl-nv-verbose`: the build log says what each kernel uses of the GPU.
    pub report_resources: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    /// OpenCL C, with the version as `__OPENCL_C_VERSION__` gives it.
    C(u32),
    /// C++ for OpenCL, with the version as `__OPENCL_CPP_VERSION__` gives it.
    Cpp(u32),
}

impl Default for Language {
    fn default() -> Self {
        Self::C(120)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Generate {
    pub prepared: ByteBuf,
    pub kernel: u32,
    pub target: Target,
    pub variant: Variant,
    pub emit: Emit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Emit {
    Code,
    Llvm,
    Assembly,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Response {
    /// Text for the build log.
    pub log: String,
    /// `None` when the request failed; the log says why.
    pub output: Option<Output>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Output {
    Module {
        bitcode: ByteBuf,
        dependencies: Vec<Dependency>,
    },
    Program {
        prepared: ByteBuf,
        info: ProgramInfo,
    },
    Cpu(CpuCode),
    /// In place of `Cpu`, for a target that sanitizes.
    CheckedCpu(CpuCode, Checks),
    Gpu(GpuCode),
    Text(String),
    Explanation(Explanation),
    Exists(bool),
}

/// A file that the front end looked for. A cached result holds only while all of them are unchanged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dependency {
    /// An absolute path.
    pub path: ByteBuf,
    /// The hash of what was read, or `None` where there was no such file.
    pub hash: Option<blake3::Hash>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CpuCode {
    /// An ELF shared object.
    pub object: ByteBuf,
    /// The name of its [`crate::launch::CpuEntry`].
    pub symbol: String,
    pub tile: Tile,
    pub private: PrivateLayout,
    /// No chain of calls takes more bytes of the stack than this.
    pub stack: u64,
    /// Whether a work-item may wait in a loop for another, perhaps of another group.
    pub waits: bool,
    /// How many values of [`Variant::candidate`] give different code.
    pub candidates: u8,
}

/// How much private memory a worker must lend a CPU kernel, for arrays and for values that cross barriers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PrivateLayout {
    pub fixed: u64,
    /// Bytes for each vector of work-items in a group.
    pub per_vector: u64,
    /// Work-items in a vector.
    pub lanes: u32,
    /// Whether vectors run over the linear local id. If not, each row of dimension 0 starts a new vector.
    pub linear: bool,
}

impl PrivateLayout {
    /// The bytes that groups of `local_size` need.
    pub fn bytes(&self, local_size: [u64; 3]) -> u64 {
        let [x, y, z] = local_size;
        let lanes = u64::from(self.lanes.max(1));
        let vectors = if self.linear { (x * y * z).div_ceil(lanes) } else { x.div_ceil(lanes) * y * z };
        self.fixed.saturating_add(self.per_vector.saturating_mul(vectors))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GpuCode {
    pub ptx: String,
    pub symbol: String,
    pub merged: Merged,
    /// Whether it reads [`crate::launch::ImageDescriptor::textures`].
    pub uses_textures: bool,
    /// How many values of [`Variant::candidate`] give different code.
    pub candidates: u8,
}

/// The longest message, in bytes.
pub const MAX_MESSAGE: u32 = 1 << 30;

/// Writes one message: its length, then its body.
pub fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let length = checked_length(frame.len() - 4)?;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    to.write_all(&frame)?;
    to.flush()
}

/// Reads one message that [`send`] wrote.
pub fn receive<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    from.read_exact(&mut length)?;
    let mut body = vec![0; checked_length(u32::from_le_bytes(length) as usize)? as usize];
    from.read_exact(&mut body)?;
    postcard::from_bytes(&body).map_err(io::Error::other)
}

fn checked_length(length: usize) -> io::Result<u32> {
    let fits = u32::try_from(length).ok().filter(|&length| length <= MAX_MESSAGE);
    fits.ok_or_else(|| io::Error::other(format!("a message of {length} bytes is over the limit of {MAX_MESSAGE}")))
}
