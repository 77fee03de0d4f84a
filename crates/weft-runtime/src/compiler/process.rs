//! One compiler process, and the watch on its time and memory.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use weft_abi::protocol::{self, Request, Response};
use weft_system::fork::{CriticalSection, ParentOnly};
use weft_system::io::{Readiness, anonymous_file, send, wait_until};
use weft_system::{environment, machine};

use super::Limits;
use super::install::{self, Install};

/// How often a busy compiler is measured.
const WATCH_PERIOD: Duration = Duration::from_millis(20);
/// The most bytes of a compiler's own complaints that go into a log.
const MAX_COMPLAINTS: u64 = 16 << 10;

pub(super) struct Process {
    child: Child,
    socket: ParentOnly<UnixStream>,
    /// The process's standard error. A file, unlike a pipe, needs no reader.
    complaints: ParentOnly<File>,
    complaints_read: u64,
    has_answered: bool,
    /// Set when it turns out to have died between two requests, so that the second is not to blame.
    pub died_idle: bool,
}

impl Process {
    pub fn start(install: &Install) -> io::Result<Self> {
        // A forked child with a copy of the far end would hide the compiler's death.
        let _section = CriticalSection::enter();
        let (socket, far_end) = UnixStream::pair()?;
        socket.set_nonblocking(true)?;
        let socket = ParentOnly::open(|| Ok(socket))?;
        let complaints = ParentOnly::open(|| anonymous_file(c"weft-compiler-stderr"))?;
        let mut command = Command::new(install.program());
        if environment::is_privileged() {
            // The compiler has the host's rights, and both it and the libraries in it read variables.
            command.env_clear();
        }
        let child = command
            .arg0(install::NAME)
            .stdin(OwnedFd::from(far_end.try_clone()?))
            .stdout(OwnedFd::from(far_end))
            .stderr(complaints.try_clone()?)
            // The host's interposers and its own LLVM or C++ runtime are not the compiler's.
            .env_remove("LD_PRELOAD")
            .env_remove("LD_LIBRARY_PATH")
            .current_dir("/")
            // Ctrl-C is for the host, which may handle it and go on.
            .process_group(0)
            .spawn()?;
        Ok(Self { child, socket, complaints, complaints_read: 0, has_answered: false, died_idle: false })
    }

    /// Whether an idle process still listens. It sends nothing unasked, so anything to read means that it has gone.
    pub fn is_alive(&self) -> bool {
        matches!((&*self.socket).read(&mut [0]), Err(error) if error.kind() == io::ErrorKind::WouldBlock)
    }

    pub fn resident_bytes(&self) -> u64 {
        machine::resident_bytes(self.child.id())
    }

    /// The answer, or why there is none; the process is then of no more use.
    pub fn ask(&mut self, request: &Request, limits: Limits) -> Result<Response, String> {
        let mut channel = Channel { process: self, limits, spent: Duration::ZERO };
        let answer = protocol::send(&mut channel, request).and_then(|()| protocol::receive(&mut channel));
        self.has_answered |= answer.is_ok();
        answer.map_err(|error| {
            use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
            // A socket that closes with bytes unread gives these; one that has read them all gives a plain end.
            self.died_idle = self.has_answered && matches!(error.kind(), BrokenPipe | ConnectionReset);
            match error.kind() {
                BrokenPipe | ConnectionReset | UnexpectedEof => self.cause_of_death(),
                io::ErrorKind::QuotaExceeded => error.to_string(),
                _ => format!("the exchange with the compiler failed: {error}"),
            }
        })
    }

    /// The end of what the process wrote to its standard error since the last call.
    pub fn take_complaints(&mut self) -> String {
        let end = self.complaints.metadata().map_or(0, |file| file.len());
        let start = std::mem::replace(&mut self.complaints_read, end).max(end.saturating_sub(MAX_COMPLAINTS));
        let mut text = vec![0; end.saturating_sub(start) as usize];
        let _ = self.complaints.read_exact_at(&mut text, start);
        String::from_utf8_lossy(&text).into_owned()
    }

    fn cause_of_death(&mut self) -> String {
        // The socket closes a moment before the status is known. A host that reaps children itself hides the status.
        for _ in 0..100 {
            match self.child.try_wait() {
                Ok(Some(status)) => return format!("the compiler crashed or was killed ({status})"),
                Ok(None) => std::thread::sleep(Duration::from_millis(2)),
                Err(_) => break,
            }
        }
        "the compiler crashed or was killed".to_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Once the host has reaped the child, its id may be another process's.
        if matches!(self.child.try_wait(), Ok(None)) && self.child.kill().is_ok() {
            let _ = self.child.wait();
        }
    }
}

/// The socket for one request, which fails with `QuotaExceeded` when the process passes a limit.
struct Channel<'a> {
    process: &'a Process,
    limits: Limits,
    spent: Duration,
}

impl Channel<'_> {
    fn when_ready(
        &mut self,
        readiness: Readiness,
        mut attempt: impl FnMut() -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            match attempt() {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => self.wait(readiness)?,
                outcome => return outcome,
            }
        }
    }

    fn wait(&mut self, readiness: Readiness) -> io::Result<()> {
        let start = Instant::now();
        let ready = wait_until(&*self.process.socket, readiness, WATCH_PERIOD);
        // Time that the host spent suspended is not the compiler's.
        self.spent += start.elapsed().min(2 * WATCH_PERIOD);
        let Limits { time, memory } = self.limits;
        let passed = if self.spent > time {
            format!("time limit of {} s (WEFT_COMPILER_TIME_LIMIT)", time.as_secs_f64())
        } else if !ready && self.process.resident_bytes() > memory {
            format!("memory limit of {} MiB (WEFT_COMPILER_MEMORY_LIMIT)", memory >> 20)
        } else {
            return Ok(());
        };
        Err(io::Error::new(io::ErrorKind::QuotaExceeded, format!("the compiler passed its {passed} and was stopped")))
    }
}

impl Read for Channel<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut socket = &*self.process.socket;
        self.when_ready(Readiness::Readable, || socket.read(buffer))
    }
}

impl Write for Channel<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let socket = &*self.process.socket;
        self.when_ready(Readiness::Writable, || send(socket, bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
