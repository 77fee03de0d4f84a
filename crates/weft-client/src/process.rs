//! Runs OpenCL work in a child process, so that a driver's crash or hang ends only that piece of work.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// How much of a child's output is kept.
const MAX_OUTPUT: u64 = 64 << 20;
/// A process that is stuck inside a kernel driver outlives its killing, and is left behind after this long.
const TIME_TO_DIE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Finished {
    pub end: End,
    pub stdout: String,
    pub stderr: String,
    pub time: Duration,
}

impl Finished {
    /// What the child gave to [`answer`], if it then ended well.
    pub fn answer<T: DeserializeOwned>(&self) -> Option<T> {
        let answer = self.stdout.lines().rev().find_map(|line| serde_json::from_str(line).ok());
        answer.filter(|_| self.end == End::Exited(0))
    }
}

/// Ends a child process with a value for its parent. It gets a line of its own, since drivers print too.
pub fn answer(value: &impl Serialize) -> ! {
    println!("\n{}", serde_json::to_string(value).expect("plain data"));
    std::process::exit(0)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Exited(i32),
    Killed { signal: i32 },
    TimedOut(Duration),
}

impl From<ExitStatus> for End {
    fn from(status: ExitStatus) -> Self {
        status.code().map_or_else(|| Self::Killed { signal: status.signal().unwrap_or(0) }, Self::Exited)
    }
}

impl fmt::Display for End {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exited(code) => write!(out, "exit status {code}"),
            Self::Killed { signal } => write!(out, "{}", ExitStatus::from_raw(signal)),
            Self::TimedOut(limit) => write!(out, "no end after {} s", limit.as_secs_f64()),
        }
    }
}

/// A command that starts this program again.
pub fn this_program() -> Command {
    // Unlike the file's name, this link still holds when a new build has replaced the file.
    Command::new("/proc/self/exe")
}

/// [`this_program`] for one piece of work, with every driver's kernel cache under `cache`.
pub fn worker(cache: &Path) -> Command {
    let mut command = this_program();
    // A failed assertion names its own line.
    command.env("XDG_CACHE_HOME", cache).env_remove("WEFT_CACHE_DIR").env("RUST_BACKTRACE", "0");
    command
}

/// Runs `command` to its end or to `limit`, and then kills whatever it has started.
pub fn run(command: &mut Command, limit: Duration) -> io::Result<Finished> {
    // Files, unlike pipes, need no reader, and cannot be held open by a process that outlives the child.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0);
    // SAFETY: `prctl` is async-signal-safe. In a group of its own the child would miss the terminal's interrupt.
    unsafe {
        command.pre_exec(|| match libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        })
    };
    let start = Instant::now();
    let mut child = command.spawn()?;
    let id = child.id();
    let (ended, end) = mpsc::channel();
    thread::spawn(move || {
        await_end(id);
        ended.send(())
    });
    let timed_out = end.recv_timeout(limit).is_err();
    // SAFETY: no pointer is passed. The child is not yet reaped, so the id is still its group's.
    unsafe { libc::killpg(id as libc::pid_t, libc::SIGKILL) };
    let end = if timed_out {
        // It may have left its group.
        child.kill()?;
        let _ = end.recv_timeout(TIME_TO_DIE);
        child.try_wait()?;
        End::TimedOut(limit)
    } else {
        child.wait()?.into()
    };
    Ok(Finished { end, stdout: text_in(stdout)?, stderr: text_in(stderr)?, time: start.elapsed() })
}

/// Waits for a child to end, without reaping it.
fn await_end(id: u32) {
    let mut info = std::mem::MaybeUninit::uninit();
    // SAFETY: `info` has room for the answer.
    while unsafe { libc::waitid(libc::P_PID, id, info.as_mut_ptr(), libc::WEXITED | libc::WNOWAIT) } != 0
        && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
}

fn text_in(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Maps `items` on `jobs` threads, and keeps their order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], jobs: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let pending = std::sync::Mutex::new(items.iter().enumerate());
    let next = || pending.lock().expect("no work runs under the lock").next();
    let drain = || std::iter::from_fn(next).map(|(index, item)| (index, work(item))).collect::<Vec<_>>();
    let mut results: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs.clamp(1, items.len().max(1))).map(|_| scope.spawn(drain)).collect();
        let joined = workers.into_iter().map(|worker| worker.join());
        joined.flat_map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
