//! Tells `weft run --explain` where code came from and what ran in it. It changes nothing that is built or cached.
//!
//! Each entry is written at once, so a program that crashes or releases nothing loses none.

use std::sync::Arc;

use weft_abi::explanation::Tile;
use weft_abi::journal::{self, CodeId, Entry, Standing, Trial};
use weft_abi::protocol::{Dependency, Request};
use weft_abi::target::{Target, Variant};
use weft_abi::trace::Record;

use super::variants::Loaded;
use super::{Executable, Storage};
use crate::program::{Code, Launch};
use crate::settings::settings;
use crate::trace::{self, SpanId};
use crate::{Execution, clock};

pub fn is_on() -> bool {
    settings().journal
}

fn note(entry: impl FnOnce() -> Entry) {
    if is_on() {
        trace::write(&Record::Journal(Box::new(entry())));
    }
}

fn id(executable: &Executable, kernel: u32, variant: Variant) -> CodeId {
    CodeId { program: executable.identity, kernel, variant }
}

/// `request` gave `bitcode`.
pub fn module(request: Request, options: &str, bitcode: &[u8], dependencies: &[Dependency]) {
    let contents = |Dependency { path, hash }: &Dependency| {
        let path = hash.and(str::from_utf8(path).ok())?;
        Some((path.to_owned(), std::fs::read(path).ok()?.into()))
    };
    note(|| {
        let included = dependencies.iter().filter_map(contents).collect();
        Entry::Module(journal::Module { hash: blake3::hash(bitcode), request, options: options.into(), included })
    });
}

pub fn program(executable: &Executable, bitcode: &[u8]) {
    note(|| {
        Entry::Program(journal::Program {
            identity: executable.identity,
            bitcode: bitcode.to_vec().into(),
            target: executable.backend.code().target().clone(),
            kernels: executable.info.kernels.clone(),
        })
    });
}

pub(super) fn code(
    executable: &Executable,
    (target, kernel, variant): (&Target, u32, &Variant),
    code: &dyn Code,
    tile: Option<Tile>,
    storage: Storage,
) {
    note(|| {
        let is_confidential = matches!(storage, Storage::MemoryOnly);
        let code = journal::Code { target: target.clone(), tile, resources: code.resources(), is_confidential };
        Entry::Code(id(executable, kernel, variant.clone()), code)
    });
}

pub(super) fn hot(executable: &Executable, kernel: u32, variant: &Variant, standing: Standing) {
    note(|| Entry::Hot(id(executable, kernel, variant.clone()), standing));
}

pub(super) fn trial(executable: &Executable, kernel: u32, challenger: Variant, trial: Trial) {
    note(|| Entry::Trial(id(executable, kernel, challenger), trial));
}

/// A launch that is being recorded. It is written when dropped, so that the write counts in no time that the tuner takes.
pub(super) struct Recorded<'a> {
    launch: &'a Launch,
    loaded: &'a Loaded,
    span: SpanId,
    is_timed_here: bool,
    /// The candidate, and its nanoseconds.
    ran: Option<(u8, u64)>,
}

impl<'a> Recorded<'a> {
    pub fn begin(launch: &'a Launch, loaded: &'a Loaded, execution: &Execution) -> Option<Self> {
        let span = execution.span().filter(|_| is_on())?;
        let is_timed_here = !execution.is_on_stream() && !launch.info().uses.device_enqueue;
        Some(Self { launch, loaded, span, is_timed_here, ran: None })
    }

    /// Has `run` run the launch, in `code`.
    pub fn time<T>(&mut self, code: &Arc<dyn Code>, run: impl FnOnce() -> T) -> T {
        let (candidate, start) = (self.loaded.candidate_of(code), clock::now());
        let outcome = run();
        self.ran = Some((candidate, clock::now() - start));
        outcome
    }
}

impl Drop for Recorded<'_> {
    fn drop(&mut self) {
        let Some((candidate, nanoseconds)) = self.ran else { return };
        let Launch { executable, kernel, range, .. } = self.launch;
        let launch = journal::Launch {
            span: self.span.in_this_process(),
            global_size: range.global_size,
            local_size: range.local_size,
            nanoseconds: self.is_timed_here.then_some(nanoseconds),
        };
        note(|| Entry::Launch(id(executable, *kernel, Variant { candidate, ..self.loaded.variant().clone() }), launch));
    }
}
