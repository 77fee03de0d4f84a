//! `weft build`

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use weft_abi::binary::{Binary, Kind};
use weft_abi::protocol::{Emit, Output};
use weft_abi::target::Variant;

use crate::build_options::BuildOptions;
use crate::compilation::{self, Program, TargetName, Watch};
use crate::output;

/// Compiles a program ahead of time, for either device
#[derive(clap::Args)]
#[command(after_help = "Example:\n  weft build blur.cl --target sm_90 --emit ptx -- -cl-std=CL3.0 -D RADIUS=2")]
pub struct Arguments {
    /// OpenCL C, C++ for OpenCL, a program binary, or SPIR-V if the name ends in .spv
    file: PathBuf,
    /// cpu, sse4.2, avx2, avx512, neon, sve, or a GPU such as sm_90
    #[arg(long, default_value = "cpu", value_parser = compilation::parse_target)]
    target: TargetName,
    /// What to write
    #[arg(long, value_enum, default_value_t = Form::Binary)]
    emit: Form,
    /// Generate code for this kernel only
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Assume a usual launch: separate, aligned buffers, whole groups, no offset, and ids below 2^31
    #[arg(long)]
    specialised: bool,
    /// Print the IR after the pass of this name, or after all, to standard error
    #[arg(long, value_name = "PASS")]
    print_after: Vec<String>,
    /// Print each pass's name and time to standard error
    #[arg(long)]
    time_passes: bool,
    /// Where to write; - is standard output [default: FILE with the ending .bin for a binary, else -]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: BuildOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Form {
    /// A program binary, which clCreateProgramWithBinary loads on every device
    Binary,
    /// Each kernel's optimised LLVM IR
    Llvm,
    /// Each kernel's assembly
    #[value(alias = "asm")]
    Assembly,
    /// Each kernel's PTX; needs a GPU target
    Ptx,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let for_gpu = matches!(arguments.target, TargetName::Gpu(_));
    ensure!(arguments.emit != Form::Ptx || for_gpu, "PTX needs a GPU target, such as --target sm_90");
    let watch = Watch { print_after: arguments.print_after.clone(), time_passes: arguments.time_passes };
    let options = arguments.options.parse()?;
    let program = Program::build_watched(&arguments.file, arguments.target.clone(), options, watch.clone())?;
    let (bytes, default_path) = match arguments.emit {
        Form::Binary => {
            program.kernels(arguments.kernel.as_deref())?;
            // A binary holds no machine code, so the later passes run only to be watched.
            if watch.is_on() {
                listing(&program, &arguments, Emit::Assembly)?;
            }
            let binary = Binary { kind: Kind::Executable, bitcode: program.portable.clone() };
            (binary.to_bytes(), arguments.file.with_extension("bin"))
        }
        Form::Llvm => (listing(&program, &arguments, Emit::Llvm)?, "-".into()),
        Form::Assembly | Form::Ptx => (listing(&program, &arguments, Emit::Assembly)?, "-".into()),
    };
    if let Some(pass) = program.pass_that_never_ran() {
        bail!("no pass called {pass} ran; --time-passes lists those that do");
    }
    let path = arguments.output.unwrap_or(default_path);
    if path.as_os_str() == "-" {
        io::stdout().write_all(&bytes)?;
    } else {
        let is_input = path.canonicalize().is_ok_and(|path| Some(path) == arguments.file.canonicalize().ok());
        ensure!(!is_input, "the output would replace {}; name another with -o", path.display());
        fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Kernels are compiled one at a time, so the text is one module after another.
fn listing(program: &Program, arguments: &Arguments, emit: Emit) -> Result<Vec<u8>> {
    let kernels = program.kernels(arguments.kernel.as_deref())?;
    let (progress, mut texts) = (output::progress(kernels.len()), Vec::new());
    for (index, kernel) in kernels {
        progress.set_message(kernel.name.clone());
        let variant = if arguments.specialised { compilation::usual_variant(kernel) } else { Variant::default() };
        let Output::Text(text) = program.generate(index, variant, emit)? else { bail!("the compiler gave no text") };
        texts.push(text);
        progress.inc(1);
    }
    progress.finish_and_clear();
    Ok(texts.join("\n").into_bytes())
}
