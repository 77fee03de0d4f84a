//! The compiler processes of this host: started on demand, reused, and ended when idle.

use std::cell::RefCell;
use std::os::fd::RawFd;
use std::sync::{Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

use weft_abi::protocol::{Request, Response};

use super::Limits;
use super::install::Install;
use super::process::Process;

/// How long an unused compiler stays. A host that waits for all its children waits no longer than this.
const IDLE_TIME: Duration = Duration::from_secs(5);
/// A compiler that has grown past this is not reused.
const MAX_IDLE_BYTES: u64 = 512 << 20;

struct Pool {
    /// With the time of their last answer, oldest first.
    idle: Vec<(Process, Instant)>,
    /// The descriptors of the processes that are at work.
    busy: Vec<[RawFd; 2]>,
    /// Whether a thread runs [`retire`].
    retiring: bool,
    /// The [`BackgroundTurn`]s that are out.
    in_background: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { idle: Vec::new(), busy: Vec::new(), retiring: false, in_background: 0 });
static VACANCY: Condvar = Condvar::new();

fn pool() -> MutexGuard<'static, Pool> {
    static FORK_HANDLERS: Once = Once::new();
    // SAFETY: the handlers are functions of this library, which is never unloaded.
    FORK_HANDLERS.call_once(|| _ = unsafe { libc::pthread_atfork(Some(freeze), Some(thaw), Some(disown)) });
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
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
        (pool.in_background < super::cores().div_ceil(4)).then(|| {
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
    let is_full = |pool: &mut Pool| pool.busy.len() > 1 && pool.busy.len() > super::cores();
    let mut pool = VACANCY.wait_while(pool(), is_full).unwrap_or_else(PoisonError::into_inner);
    let reused = std::iter::from_fn(|| pool.idle.pop()).map(|(process, _)| process).find(Process::is_alive);
    let process = reused.map_or_else(|| Process::start(install), Ok).inspect_err(|_| VACANCY.notify_one())?;
    pool.busy.push(process.descriptors());
    Ok(process)
}

fn give_back(process: Process, reusable: bool) {
    let mut pool = pool();
    pool.busy.retain(|&descriptors| descriptors != process.descriptors());
    if reusable {
        pool.idle.push((process, Instant::now()));
        pool.retiring = pool.retiring || crate::pool::spawn("weft-retire", retire).is_ok();
    } else {
        drop(process);
    }
    VACANCY.notify_one();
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

thread_local! {
    /// Holds the pool still while this thread forks.
    static FROZEN: RefCell<Option<MutexGuard<'static, Pool>>> = const { RefCell::new(None) };
}

extern "C" fn freeze() {
    let _ = FROZEN.try_with(|frozen| frozen.replace(Some(pool())));
}

extern "C" fn thaw() {
    let _ = FROZEN.try_with(RefCell::take);
}

/// In a forked child. The processes are the parent's, and a copy of a socket would keep one alive after the parent.
extern "C" fn disown() {
    let Ok(Some(mut pool)) = FROZEN.try_with(RefCell::take) else { return };
    let Pool { idle, busy, retiring, in_background } = &mut *pool;
    let idle = idle.drain(..).map(|(process, _)| std::mem::ManuallyDrop::new(process).descriptors());
    for descriptor in idle.chain(busy.drain(..)).flatten() {
        // SAFETY: its owner was just forgotten, or belongs to a thread that the child lacks.
        unsafe { libc::close(descriptor) };
    }
    (*retiring, *in_background) = (false, 0);
}
