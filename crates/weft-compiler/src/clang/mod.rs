//! The front end for OpenCL C and C++ for OpenCL.

mod arguments;
mod ffi;
mod files;

use std::fmt::Write;

use weft_abi::protocol::{Compile, Dependency, Language};
use weft_llvm::Module;

use self::arguments::{Attempt, Declarations};
use self::ffi::Compiled;
pub use self::ffi::use_whole_stack;
use self::files::Files;
use crate::shim::CommandLine;
use crate::{Error, Result, portable};

/// Compiles to a portable module. Warnings go to `log`.
pub fn compile(request: &Compile, log: &mut String) -> Result<(Module, Vec<Dependency>)> {
    let mut files = Files::new(request);
    let first =
        Attempt { language: request.options.language, declarations: Declarations::OnDemand, gnu_keywords: true };
    let mut compiled = with_either_keywords(request, first, &mut files)?;
    // Some drivers default to their newest language, and programs that were written on them rely on it.
    let may_be_newer = !request.options.names_language && !request.options.warnings_are_errors;
    if compiled.module.is_none() && !compiled.passes_limit && may_be_newer {
        let newer = with_either_keywords(
            request,
            Attempt { language: Language::C(300), declarations: Declarations::WithExtensions, ..first },
            &mut files,
        )?;
        if newer.module.is_some() {
            if !request.options.no_warnings {
                let reason = compiled.log.lines().find(|line| line.contains("error: ")).unwrap_or_default();
                let reason = reason.replace("error: ", "");
                let _ = writeln!(log, "warning: built as with -cl-std=CL3.0, since it is not OpenCL C 1.2: {reason}");
            }
            compiled = newer;
        }
    }
    for refusal in &files.refusals {
        let _ = writeln!(log, "warning: {refusal}");
    }
    let Some(module) = compiled.module else { return Err(Error::Diagnostics(compiled.log)) };
    log.push_str(&compiled.log);
    portable::finish(&module, &request.options);
    Ok((module, files.into_dependencies()))
}

/// The log quotes the lines with errors, so it shows whether GNU's keywords may be to blame.
fn with_either_keywords(request: &Compile, how: Attempt, files: &mut Files) -> Result<Compiled> {
    let compiled = attempt(request, how, files)?;
    if compiled.module.is_some()
        || compiled.passes_limit
        || !["asm", "typeof"].iter().any(|word| compiled.log.contains(word))
    {
        return Ok(compiled);
    }
    let plain = attempt(request, Attempt { gnu_keywords: false, ..how }, files)?;
    Ok(if plain.module.is_some() { plain } else { compiled })
}

/// Each way to declare the built-in functions is slower and more complete than the one before, and is tried only if
/// the program seems to need it.
fn attempt(request: &Compile, how: Attempt, files: &mut Files) -> Result<Compiled> {
    let compiled = ffi::run(&CommandLine::new(arguments::build(request, how))?, files);
    let misses = |what| compiled.module.is_none() && compiled.log.contains(what);
    let next = match how.declarations {
        _ if how.declarations == Declarations::All || compiled.passes_limit => return Ok(compiled),
        _ if compiled.hides_builtin || misses("no matching function") => Declarations::All,
        Declarations::OnDemand if misses("undeclared identifier") => Declarations::WithExtensions,
        _ => return Ok(compiled),
    };
    attempt(request, Attempt { declarations: next, ..how }, files)
}
