//! Answers the driver's requests.

use std::fmt::Write as _;
use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use weft_abi::protocol::{self, Generate, Output, Request, Response};
use weft_abi::target::{Target, Variant};
use weft_ir::pipeline::{self, Watch};

use crate::lower::Isolated;
use crate::{Error, Result, clang, lower, portable, spirv, target};

/// Serves until the driver closes its end.
pub fn serve(requests: &mut impl Read, responses: &mut impl Write) -> io::Result<()> {
    loop {
        let request = match protocol::receive(requests) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            request => request?,
        };
        // The driver need not wait while the context is torn down.
        // SAFETY: a response holds only bytes, so no handle outlives it. Each pass drops the handles of what it erases,
        // or of what an LLVM pass that it runs may erase, and builds what the verifier accepts. The tests run them so.
        unsafe { weft_llvm::with_context(|| protocol::send(responses, &respond(&request))) }?;
    }
}

/// Answers one request, in the current LLVM context.
pub fn respond(request: &Request) -> Response {
    let mut log = String::new();
    let (outcome, report) =
        pipeline::watching(watch(request), || catch_unwind(AssertUnwindSafe(|| execute(request, &mut log))));
    log += &report;
    let outcome = outcome.unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal(message.unwrap_or("a panic").into()))
    });
    let output = outcome.inspect_err(|error| _ = writeln!(log, "{}", error.to_string().trim_end())).ok();
    Response { log, output }
}

/// What to do between the passes of `request`.
fn watch(request: &Request) -> Watch {
    static VERIFY: LazyLock<bool> =
        LazyLock::new(|| std::env::var_os("WEFT_VERIFY").map_or(cfg!(debug_assertions), |value| value == "1"));
    match request {
        Request::Watched { print_after, time_passes, .. } => {
            Watch { verify: *VERIFY, print_after: print_after.clone(), time_passes: *time_passes }
        }
        _ => Watch { verify: *VERIFY, ..Watch::default() },
    }
}

fn execute(request: &Request, log: &mut String) -> Result<Output> {
    let (module, dependencies) = match request {
        Request::Compile(compile) => pipeline::timed("clang", || clang::compile(compile, log))?,
        Request::Translate { spirv, constants, options } => (spirv::translate(spirv, constants, options)?, Vec::new()),
        Request::Link { modules } if modules.len() == 1 => {
            return Ok(Output::Module { bitcode: modules[0].clone(), dependencies: Vec::new() });
        }
        Request::Link { modules } => (portable::link(modules.iter().map(|module| module.as_slice()))?, Vec::new()),
        Request::Prepare { module, target } => {
            target::select(target)?;
            let (prepared, info) = lower::prepare(module, target, log)?;
            return Ok(Output::Program { prepared: prepared.into(), info });
        }
        Request::Generate(request) => return generate(request),
        Request::Explain { prepared, kernel, target, variant } => {
            let (target, isolated) = isolate(prepared, *kernel, &Target::Cpu(target.clone()), variant)?;
            return target.explain(isolated, variant).map(Output::Explanation);
        }
        Request::FindTarget(target) => return Ok(Output::Exists(target::select(target).is_ok())),
        Request::Watched { request, .. } => return execute(request, log),
    };
    Ok(Output::Module { bitcode: module.to_bitcode().into(), dependencies })
}

fn generate(request: &Generate) -> Result<Output> {
    let Generate { prepared, kernel, target, variant, emit } = request;
    let (target, isolated) = isolate(prepared, *kernel, target, variant)?;
    target.generate(isolated, variant, *emit)
}

/// Finds the machine that `request` asks for, and cuts out one kernel for it.
pub fn isolate(
    prepared: &[u8],
    kernel: u32,
    request: &Target,
    variant: &Variant,
) -> Result<(Box<dyn target::Target>, Isolated)> {
    let target = target::select(request)?;
    let isolated = lower::isolate(prepared, kernel, request, target.arithmetic(), variant)?;
    Ok((target, isolated))
}
