//! `--save-sources`: each program as files that `weft explain` and `weft build` take.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};

use anyhow::{Context, Result};
use weft_abi::binary::{Binary, Kind};
use weft_abi::journal::Module;
use weft_abi::protocol::{Compile, Request};

use super::programs::Programs;

pub fn all(programs: &Programs, directory: &Path) -> Result<()> {
    for origin in programs.origins() {
        let (Some(module), path) = (&origin.module, directory.join(origin.file_name())) else { continue };
        let options = match &module.request {
            Request::Compile(compile) => {
                write(&path, &compile.source)?;
                save_headers(compile, module, &path.with_extension("headers"))? + &module.options
            }
            Request::Translate { spirv, .. } => {
                write(&path.with_extension("spv"), spirv)?;
                module.options.clone()
            }
            _ => module.options.clone(),
        };
        write(&path.with_extension("options"), options.as_bytes())?;
    }
    for program in programs.executables() {
        let Some(origin) = programs.origin(&program.bitcode) else { continue };
        let path = directory.join(origin.file_name());
        if path.extension().is_some_and(|extension| extension == "bin") {
            write(&path, &Binary { kind: Kind::Executable, bitcode: program.bitcode.to_vec() }.to_bytes())?;
        }
    }
    Ok(())
}

/// Copies each header under the names by which the search path finds it. Gives the option that finds the copies.
fn save_headers(compile: &Compile, module: &Module, folder: &Path) -> Result<String> {
    let working = Path::new(OsStr::from_bytes(&compile.directory));
    let search_path = compile.options.include_directories.iter().map(String::as_str).chain(["."]);
    let below = |directory: &str| {
        let directory = working.join(directory);
        let files = module.included.iter();
        files.filter_map(move |(path, text)| Some((Path::new(path).strip_prefix(&directory).ok()?, text)))
    };
    let given = compile.headers.iter().map(|(name, text)| (Path::new(name), text));
    let stays_inside =
        |name: &Path| name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let headers: Vec<_> = given.chain(search_path.flat_map(below)).filter(|(name, _)| stays_inside(name)).collect();
    if headers.is_empty() {
        return Ok(String::new());
    }
    // Of two with one name, the first in the search path is written last.
    headers.into_iter().rev().try_for_each(|(name, text)| write(&folder.join(name), text))?;
    let folder = std::path::absolute(folder)?.display().to_string();
    Ok(format!("-I \"{}\" ", folder.replace('\\', "\\\\").replace('"', "\\\"")))
}

fn write(path: &Path, contents: &[u8]) -> Result<()> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, contents));
    written.with_context(|| format!("cannot write {}", path.display()))
}
