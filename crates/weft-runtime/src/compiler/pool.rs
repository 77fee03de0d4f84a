//! The compiler processes of this host: started on demand, reused, and ended when idle.

use std::sync::{Condvar, PoisonError};
use std::time::{Duration, Instant};

use weft_abi::protocol::{Request, Response};
use weft_system::fork::PerProcess;
use weft_system::topology::parallelism;

use super::Limits;
use super::install::Install;
use super::process::Process;

/// How long an unused compiler stays. A host that waits for all its children waits no longer than this.
const IDLE_TIME: Duration = Duration::from_secs(5);
/// A compiler that has grown past this is not reused.
const MAX_IDLE_BYTES: u64 = 512 << 20;

#[derive(Default)]
struct Pool {
    /// With the time of their last answer, oldest first.
    idle: Vec<(Process, Instant)>,
    /// The processes that are at work.
    busy: usize,
    /// Whether a thread runs [`retire`].
    retiring: bool,
    /// The [`BackgroundTurn`]s that are out.
    in_background: usize,
}

/// With the condition that a process is no longer busy. A forked child starts compilers of its own.
static POOL: PerProcess<(std::sync::Mutex<Pool>, Condvar)> = PerProcess::new();

fn pool() -> std::sync::MutexGuard<'static, Pool> {
    POOL.get().0.lock().unwrap_or_else(PoisonError::into_inner)
}

fn vacancy() -> &'static Condvar {
    &POOL.get().1
}

/// The answer of any compiler, or the reason why there is none.
pub(super) fn ask(install: &Install, request: &Request, limits: Limits) -> Result<Response, String> {
    let mut process = take(install).map_err(|error| format!("the compiler cannot be started: {error}"))?;
    let answer = process.ask(request, limits);
    let complaints = process.take_complaints();
    let reusable = answer.is_ok() && process.resident_bytes() <= MAX_IDLE_BYTES;
    let died_idle = process.died_idle;
    give_back(process, reusable);
    if died_idle {
        return ask(install, request, limits);
    }
    if answer.is_ok() && !complaints.is_empty() {
        crate::error::log(format_args!("the compiler says: {}", complaints.trim_end()));
    }
    answer.map_err(|reason| format!("{reason}\n{complaints}").trim_end().to_owned())
}

/// Ends the compilers that are not at work.
pub fn unload() {
    pool().idle.clear();
}

/// Permission to compile what nobody is waiting for, which may take a quarter of the cores.
pub(crate) struct BackgroundTurn(());

impl BackgroundTurn {
    pub fn take() -> Option<Self> {
        let mut pool = pool();
        (pool.in_background < parallelism().div_ceil(4)).then(|| {
            pool.in_background += 1;
            Self(())
        })
    }
}

impl Drop for BackgroundTurn {
    fn drop(&mut self) {
        pool().in_background -= 1;
    }
}

fn take(install: &Install) -> std::io::Result<Process> {
    // One more than the cores, so that work in the background cannot hold up a build.
    let is_full = |pool: &mut Pool| pool.busy > 1 && pool.busy > parallelism();
    let mut pool = vacancy().wait_while(pool(), is_full).unwrap_or_else(PoisonError::into_inner);
    let reused = std::iter::from_fn(|| pool.idle.pop()).map(|(process, _)| process).find(Process::is_alive);
    let process = reused.map_or_else(|| Process::start(install), Ok).inspect_err(|_| vacancy().notify_one())?;
    pool.busy += 1;
    Ok(process)
}

fn give_back(process: Process, reusable: bool) {
    let mut pool = pool();
    pool.busy -= 1;
    if reusable {
        pool.idle.push((process, Instant::now()));
        pool.retiring = pool.retiring || weft_system::thread::spawn("weft-retire", retire).is_ok();
    } else {
        drop(process);
    }
    vacancy().notify_one();
}

fn retire() {
    loop {
        let mut pool = pool();
        pool.idle.retain(|(_, since)| since.elapsed() < IDLE_TIME);
        let Some(&(_, since)) = pool.idle.first() else {
            pool.retiring = false;
            return;
        };
        drop(pool);
        std::thread::sleep(IDLE_TIME.saturating_sub(since.elapsed()));
    }
}
