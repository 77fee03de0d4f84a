//! Compiles code that ran once more, to learn what is slow in it and at which lines.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, bail};
use weft_abi::explanation::Explanation;
use weft_abi::journal::{Code, CodeId, Module, Program};
use weft_abi::protocol::{ByteBuf, Compile, CompileOptions, Output, Request};
use weft_abi::target::Target;

use super::programs::Programs;
use crate::findings::Sources;

/// A program, made again with source lines as far as its sources are known.
pub struct Rebuilt<'a> {
    program: &'a Program,
    /// Prepared bitcode.
    with_lines: Option<ByteBuf>,
    pub sources: Sources,
}

impl<'a> Rebuilt<'a> {
    pub fn new(program: &'a Program, programs: &Programs) -> Self {
        let mut sources = Sources::default();
        let bitcode = with_lines(&program.bitcode, programs, &mut sources);
        Self { program, with_lines: bitcode.and_then(|bitcode| prepare(bitcode, program).ok()), sources }
    }

    /// Lines are used only if the code that has them is of the tile that ran.
    pub fn explain(&self, id: &CodeId, code: &Code) -> Result<Explanation> {
        let Target::Cpu(target) = &code.target else { bail!("only the CPU's code can be explained") };
        let explain = |prepared| {
            let (kernel, target, variant) = (id.kernel, target.clone(), id.variant.clone());
            match ask(Request::Explain { prepared, kernel, target, variant })? {
                Output::Explanation(explanation) if Some(explanation.tile) == code.tile => Ok(explanation),
                _ => bail!("the compiler did not make the same code again"),
            }
        };
        let placed = self.with_lines.clone().and_then(|prepared| explain(prepared).ok());
        placed.map_or_else(|| explain(prepare(self.program.bitcode.clone(), self.program)?), Ok)
    }
}

/// Past the cache, which is not to hold sources.
fn ask(request: Request) -> Result<Output> {
    let response = weft_runtime::compiler::ask(&request);
    response.output.with_context(|| response.log.trim_end().to_owned())
}

fn prepare(module: ByteBuf, program: &Program) -> Result<ByteBuf> {
    match ask(Request::Prepare { module, target: program.target.clone() })? {
        Output::Program { prepared, .. } => Ok(prepared),
        _ => bail!("the compiler gave no program"),
    }
}

/// `None` if there is no source to take lines from.
fn with_lines(bitcode: &[u8], programs: &Programs, sources: &mut Sources) -> Option<ByteBuf> {
    let origin = programs.origin(bitcode)?;
    let module = origin.module.as_ref()?;
    let request = match &module.request {
        Request::Compile(compile) => Request::Compile(described(compile, module, origin.file_name(), sources)),
        Request::Translate { spirv, constants, options } => {
            let options = CompileOptions { describe_source: true, ..options.clone() };
            Request::Translate { spirv: spirv.clone(), constants: constants.clone(), options }
        }
        Request::Link { modules } => {
            let part = |bitcode: &ByteBuf| with_lines(bitcode, programs, sources).unwrap_or_else(|| bitcode.clone());
            Request::Link { modules: modules.iter().map(part).collect() }
        }
        _ => return None,
    };
    if let Ok(Output::Module { bitcode, .. }) = ask(request) { Some(bitcode) } else { None }
}

/// The same compilation with debug information, and with the headers as they were then.
fn described(compile: &Compile, module: &Module, name: String, sources: &mut Sources) -> Compile {
    let directory = Path::new(OsStr::from_bytes(&compile.directory));
    sources.give(directory, &name, &compile.source);
    module.included.iter().chain(&compile.headers).for_each(|(name, text)| sources.give(directory, name, text));

    let mut compile = Compile { name, source_directory: None, ..compile.clone() };
    compile.options.describe_source = true;
    let has_changed = |(path, text): &&(String, ByteBuf)| !fs::read(path).is_ok_and(|now| now == **text);
    compile.headers.extend(module.included.iter().filter(has_changed).cloned());
    compile
}
