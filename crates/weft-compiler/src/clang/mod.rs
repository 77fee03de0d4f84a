//! The front end for OpenCL C and C++ for OpenCL.

mod arguments;
mod ffi;
mod files;

use std::fmt::Write;

use weft_abi::protocol::{Compile, Dependency};
use weft_llvm::Module;

use self::arguments::Declarations;
use self::ffi::Compiled;
use self::files::Files;
use crate::shim::CommandLine;
use crate::{Error, Result, portable};

/// The longest source, in bytes.
const MAX_SOURCE_SIZE: usize = 256 << 20;

/// Compiles to a portable module. Warnings go to `log`.
pub fn compile(request: &Compile, log: &mut String) -> Result<(Module, Vec<Dependency>)> {
    if request.source.len() > MAX_SOURCE_SIZE {
        return Err(Error::Program(format!("the source is over the limit of {} MiB", MAX_SOURCE_SIZE >> 20)));
    }
    let mut files = Files::new(request);
    let mut run = |declarations| -> Result<Compiled> {
        Ok(ffi::run(&CommandLine::new(arguments::build(request, declarations))?, &mut files))
    };
    // Each way to declare the built-in functions is slower and more complete than the one before.
    let mut compiled = run(Declarations::OnDemand)?;
    let misses = |compiled: &Compiled, what| compiled.module.is_none() && compiled.log.contains(what);
    if misses(&compiled, "undeclared identifier") {
        compiled = run(Declarations::WithExtensions)?;
    }
    if compiled.hides_builtin || misses(&compiled, "undeclared identifier") || misses(&compiled, "no matching function")
    {
        compiled = run(Declarations::All)?;
    }
    for refusal in &files.refusals {
        let _ = writeln!(log, "warning: {refusal}");
    }
    let Some(module) = compiled.module else { return Err(Error::Diagnostics(compiled.log)) };
    log.push_str(&compiled.log);
    portable::finish(&module, &request.options);
    Ok((module, files.into_dependencies()))
}
