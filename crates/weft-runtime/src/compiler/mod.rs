//! The client of the compiler process, with the cache in front of it.
//!
//! Every request gets a [`Response`]: a compiler that is missing, crashes or passes a limit is a failure with a log.

mod install;
mod pool;
mod process;
#[cfg(test)]
mod tests;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};

use blake3::Hash;
use serde::Serialize;
use weft_abi::protocol::{Compile, Dependency, Output, Request, Response};

use self::install::Install;
pub(crate) use self::pool::BackgroundTurn;
pub use self::pool::unload;
use crate::error::log;
use crate::sync::OnceLock;
use crate::{cache, settings};

/// How long to wait for another process that is compiling the same thing.
const PATIENCE: Duration = Duration::from_secs(120);

/// What one request may cost.
#[derive(Clone, Copy)]
struct Limits {
    time: Duration,
    /// Resident bytes.
    memory: u64,
}

impl Limits {
    fn from_environment() -> Self {
        let positive = |name| settings::parsed(name, "a positive number", |&number: &f64| number > 0.0);
        let seconds = positive("WEFT_COMPILER_TIME_LIMIT").unwrap_or(600.0);
        let mebibytes = positive("WEFT_COMPILER_MEMORY_LIMIT").unwrap_or(8192.0);
        let time = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        Self { time, memory: (mebibytes * f64::from(1 << 20)) as u64 }
    }
}

/// Asks the compiler itself.
pub fn ask(request: &Request) -> Response {
    static LIMITS: OnceLock<Limits> = OnceLock::new();
    let limits = *LIMITS.get_or_init(Limits::from_environment);
    let start = Instant::now();
    let answer = install().and_then(|install| pool::ask(install, request, limits));
    let task = match request {
        Request::Compile(_) => "compile a source",
        Request::Translate { .. } => "read SPIR-V",
        Request::Link { .. } => "link",
        Request::Prepare { .. } => "prepare a program",
        Request::Explain { .. } => "explain a kernel",
        Request::FindTarget(_) => "find a target",
        _ => "generate a kernel's code",
    };
    log(format_args!("the compiler took {:.1} ms to {task}", start.elapsed().as_secs_f64() * 1e3));
    answer.unwrap_or_else(|reason| Response { log: format!("error: {reason}\n"), output: None })
}

/// Asks the cache, and then the compiler.
pub fn ask_cached(request: Request) -> Response {
    match request {
        Request::Compile(compile) => compile_cached(compile),
        _ => ask_once(&key(&request), || request),
    }
}

/// Names the answer of this build of the compiler to what `question` describes.
pub(crate) fn key(question: &impl Serialize) -> Hash {
    let mut hasher = blake3::Hasher::new();
    hasher.update(env!("CARGO_PKG_VERSION").as_bytes()).update(&cache::FORMAT.to_le_bytes());
    if let Ok(install) = install() {
        hasher.update(install.identity.as_bytes());
    }
    let bytes = postcard::to_stdvec(question).expect("messages hold nothing that postcard cannot write");
    hasher.update(&bytes).finalize()
}

/// The cached answer under `key`, if the files that it came from are unchanged.
pub(crate) fn recall(key: &Hash) -> Option<Response> {
    cache::global()?.get(key).filter(|response| dependencies(response).iter().all(is_unchanged))
}

/// Like [`ask_cached`], for a request that is cheaper to name than to make.
pub(crate) fn ask_once(key: &Hash, request: impl FnOnce() -> Request) -> Response {
    ask_and_keep(&[*key], request, |_| key)
}

fn install() -> Result<&'static Install, String> {
    static INSTALL: OnceLock<std::io::Result<Install>> = OnceLock::new();
    INSTALL.get_or_init(Install::find).as_ref().map_err(|error| format!("the compiler is missing: {error}"))
}

/// The working directory is part of the key only for a source that it can affect.
fn compile_cached(compile: Compile) -> Response {
    let Compile { source, name, headers, options, dialect, directory, source_directory } = &compile;
    let names_the_clock = |word: &[u8]| matches!(word, b"__DATE" | b"__TIME");
    if source.windows(6).any(names_the_clock) {
        return ask(&Request::Compile(compile));
    }
    let anywhere = key(&("source", source, name, headers, options, dialect, source_directory));
    let here = key(&(anywhere, directory));
    let debug = options.debug;
    let choose = |response: &Response| if debug || !dependencies(response).is_empty() { &here } else { &anywhere };
    ask_and_keep(&[anywhere, here], || Request::Compile(compile), choose)
}

/// Looks under each of `keys`, and keeps a new answer under the one that `choose` picks. Failures are not kept.
fn ask_and_keep<'a>(
    keys: &[Hash],
    request: impl FnOnce() -> Request,
    choose: impl FnOnce(&Response) -> &'a Hash,
) -> Response {
    let Some(cache) = cache::global() else { return ask(&request()) };
    let recalled = || keys.iter().find_map(recall);
    recalled().unwrap_or_else(|| {
        let _turn = cache.lock(&keys[0], PATIENCE);
        recalled().unwrap_or_else(|| {
            let response = ask(&request());
            if response.output.is_some() {
                cache.put(choose(&response), &response);
            }
            response
        })
    })
}

fn dependencies(response: &Response) -> &[Dependency] {
    match &response.output {
        Some(Output::Module { dependencies, .. }) => dependencies,
        _ => &[],
    }
}

fn is_unchanged(dependency: &Dependency) -> bool {
    let path = Path::new(OsStr::from_bytes(&dependency.path));
    match dependency.hash {
        // It may be an include directory that was missing.
        None => !path.exists(),
        Some(hash) => path.is_file() && std::fs::read(path).is_ok_and(|contents| blake3::hash(&contents) == hash),
    }
}
